/* What the options of `script` set. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/script/languages/script_language.h"
#include "commands/script/script_selection.h"
#include "commands/script/text/script_layout.h"

/* An option that shows a trace. */
typedef struct {
    const char *option;
    const char *letters; /* what it needs of --itrace */
    bool is_of_calls;
} TraceView;

typedef struct {
    InputSettings input;
    ScriptLayout layout;
    ScriptSelectionOptions selection;
    ScriptFile script, starter;
    bool lists_languages, lists_scripts, lists_filters, checks_order;
    TraceView trace;
} ScriptSettings;

extern const Option script_options[];

/* Derives the settings that follow from the parsed options, and refuses those that conflict. */
bool script_options_complete(Invocation *invocation, ScriptSettings *settings, GError **error);

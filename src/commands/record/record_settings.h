/* What the options of `record` ask for. */
#pragma once

#include "cli/command.h"
#include "events/selection.h"
#include "record/recorder.h"

typedef struct {
    RecordOptions record;
    Selection selection;
    u64 priority;
    const char *switch_events; /* in the syntax of -e; or NULL */
    const char *vmlinux;
    const char *debuginfod; /* URLs; "" for those of the environment; or NULL */
    bool only_sets_up_filter;
    bool is_dry_run;
    bool leaves_notes_to_summary; /* of losses, and of waits without stacks */
} RecordSettings;

/* Derives the settings that follow from the parsed options, and refuses those that conflict. */
bool record_settings_complete(Invocation *invocation, RecordSettings *settings, GError **error);

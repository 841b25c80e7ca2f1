/* Runs a user's script on a recording, or has its interpreter write one to start from. */
#pragma once

#include "cli/command.h"
#include "commands/script/languages/script_language.h"
#include "commands/script/script_selection.h"

/* Both set the invocation's status to the interpreter's. `inlines` is as for script_messages.h. */
bool script_file_run(Invocation *invocation, const ScriptFile *script, Session *session,
                     const ScriptSelection *selection, Choice inlines, GError **error);
bool script_file_generate(Invocation *invocation, const ScriptFile *starter, const Session *session,
                          GError **error);

/* Runs a user's script on a recording, or has its interpreter write one to start from. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/script/languages/script_language.h"
#include "commands/script/script_selection.h"

/* Both set the invocation's status to the interpreter's. A script that chooses --itrace has the
 * session replaced, by NULL on failure. */
bool script_file_run(Invocation *invocation, const ScriptFile *script, InputSettings *input,
                     Session **session, const ScriptSelection *selection, GError **error);
bool script_file_generate(Invocation *invocation, const ScriptFile *starter, const Session *session,
                          GError **error);

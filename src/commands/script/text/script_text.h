/* Every sample, in time order, in the layout of perf's `script`. */
#pragma once

#include "cli/command.h"
#include "commands/script/script_selection.h"
#include "commands/script/text/script_layout.h"

bool script_text_write(Invocation *invocation, Session *session, const ScriptLayout *layout,
                       const ScriptSelection *selection, GError **error);

/* Sends a recording to a script's interpreter, in time order. */
#pragma once

#include "commands/script/languages/script_writer.h"
#include "commands/script/script_selection.h"
#include "ui/terminal.h"

/* Sends the messages that come before the first sample. */
void script_messages_open(const Session *session, const ScriptEncoding *encoding, Terminal *pipe);

/* `inlines` says whether inlined calls are frames. If it is unset, they are for events that copy
 * the stack. */
void script_messages_write(Session *session, const ScriptSelection *selection, Choice inlines,
                           const ScriptEncoding *encoding, Terminal *pipe);

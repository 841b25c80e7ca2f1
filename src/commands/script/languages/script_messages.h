/* Sends a recording to a script's interpreter, in time order. */
#pragma once

#include "commands/script/languages/script_writer.h"
#include "commands/script/script_selection.h"
#include "ui/terminal.h"

/* Sends the messages that come before the first sample. */
void script_messages_open(const Session *session, const ScriptEncoding *encoding, bool offers_reply,
                          Terminal *pipe);

void script_messages_write(Session *session, const ScriptSelection *selection, FrameDetail detail,
                           const ScriptEncoding *encoding, Terminal *pipe);

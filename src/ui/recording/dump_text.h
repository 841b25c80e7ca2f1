/* Every record, in time order, in hexadecimal and decoded: -D. */
#pragma once

#include "engine/session.h"
#include "ui/terminal.h"

void dump_text_write(Session *session, Terminal *terminal);

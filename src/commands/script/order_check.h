/* `script --debug-mode`: whether the samples come in time order. */
#pragma once

#include "engine/session.h"
#include "ui/terminal.h"

/* Prints a line for each sample that is earlier than the one before it, and then the totals. */
void order_check_write(Session *session, Terminal *terminal);

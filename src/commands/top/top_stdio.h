/* A live profile as text, printed again at each refresh. */
#pragma once

#include "ui/terminal.h"
#include "ui/tui/browser.h"

/* Returns when the user quits or the target exits. `target` is for the heading. */
void top_stdio_run(const BrowserOptions *options, const char *target, Terminal *terminal);

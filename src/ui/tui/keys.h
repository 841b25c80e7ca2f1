/* Which key does what, in the view on top. */
#pragma once

#include "ui/tui/view.h"

void keys_act(Browser *browser, Key key);
/* As many hints as fit. */
void keys_write_hints(Browser *browser, int width, Line *line);

/* The view of a function's source and instructions, with their shares. */
#pragma once

#include "ui/tui/view.h"

/* Shows a dialog instead if the code cannot be read. The cursor starts near `place`, if any. */
void code_view_open(Browser *browser, const Binary *binary, const Symbol *function,
                    const Place *place);

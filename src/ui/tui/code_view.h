/* The view of a function's source and instructions, with their shares. */
#pragma once

#include "ui/tui/view.h"

/* Shows a dialog and returns NULL if the code cannot be read. The cursor starts near `place`, which
 * may be NULL. */
View *code_view_new(Browser *browser, const Binary *binary, const Symbol *function,
                    const Place *place);

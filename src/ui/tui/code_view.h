/* The view of a function's source and instructions, with their shares. */
#pragma once

#include "ui/tui/view.h"

/* Each of these shows a dialog instead if the code cannot be read. */

/* The cursor starts on the hottest instruction: of `place`'s inlined function, if it has one.
 * `place` may be NULL. */
void code_view_open(Browser *browser, const Binary *binary, const Symbol *function,
                    const Place *place);

/* The cursor starts on the hottest instruction of a source line, or of the code inlined there.
 * `file` is a path as a Scope has it. */
void code_view_open_at_line(Browser *browser, const Binary *binary, const Symbol *function,
                            const char *file, u32 line);

/* The cursor starts on the location's own instruction. Its function must be known. */
void code_view_open_at(Browser *browser, const Location *location);

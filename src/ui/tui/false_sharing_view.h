/* The browser's views of contended cache lines, and of one line's sides. */
#pragma once

#include "ui/tui/view.h"

/* Shows the sides of `line`, or with NULL all the lines. */
void sharing_view_open(Browser *browser, const SharedLine *line);

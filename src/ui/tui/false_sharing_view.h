/* The browser's views of contended cache lines, and of one line's sides. */
#pragma once

#include "ui/tui/view.h"

View *sharing_view_new(const Browser *browser);

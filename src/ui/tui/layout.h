/* The layout of the screen: a title, the top view, a status line and a line of key hints. */
#pragma once

#include "ui/tui/view.h"

/* Draws everything but a dialog, and returns the area of the whole screen. */
Area browser_draw(Browser *browser);

/* A flame graph, with its root at the top. A frame narrower than a column is not drawn. */
#pragma once

#include "ui/tui/view.h"

void flame_view_open(Browser *browser);

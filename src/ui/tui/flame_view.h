/* A flame graph, with its root at the top. A frame narrower than a column is not drawn. */
#pragma once

#include "ui/tui/view.h"

View *flame_view_new(void);

/* The browser's view of a report's rows, which expand to their call graphs. */
#pragma once

#include "ui/tui/view.h"

View *table_view_new(void);

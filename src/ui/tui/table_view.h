/* The browser's view of a report's rows, which expand to their call graphs. */
#pragma once

#include "ui/tui/view.h"

void table_view_open(Browser *browser);

/* The view of the text of `report --summary`, whose rows lead to their code. */
#pragma once

#include "ui/tui/view.h"

/* Closes the views over the table, undoes every zoom, and shows the browser's summary. */
void summary_view_open(Browser *browser);

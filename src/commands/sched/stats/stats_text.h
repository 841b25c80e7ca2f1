/* Prints what schedstat_growth returns. In JSON, the table is a member of an object that is open.
 */
#pragma once

#include "ui/table/table_output.h"

/* With `second`, only the summaries are shown, side by side. With `explains`, text has each
 * counter's meaning in place of its name. */
void stats_write(const GArray *first, const GArray *second, bool explains, TableOutput *output);

/* Which rows are shown, and in what order. */
#pragma once

#include "profile/histogram.h"

/* Drops the rows that the query leaves out, fills in the cells of the others, and sorts them, at
 * every level. */
void rows_arrange(Histogram *histogram, const Table *table, GPtrArray *rows);

/* Columns that divide a row's memory accesses by where they found their data. */
#pragma once

#include "fields/field.h"

/* Replaces each of "cache", "memory" and "dtlb" in a list of Fields with a column for each value.
 */
void memory_keys_break_down(GArray *columns);

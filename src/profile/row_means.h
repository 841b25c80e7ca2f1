/* The columns that are means over a row's own samples. See Field's `measure`. */
#pragma once

#include "profile/rows.h"

/* Fills in the rows' `means`, from the samples of each table's first event. */
void histogram_find_means(Histogram *histogram);

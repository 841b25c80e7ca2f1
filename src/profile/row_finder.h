/* The part of making a histogram that the workers share: finding the rows of each tally's own place
 * and of its callers, and adding up the callers' Children. */
#pragma once

#include "profile/rows.h"

/* A tally, seen from one place of its stack. */
FieldInput histogram_field_input(const Histogram *histogram, const Tally *tally, u32 place,
                                 u32 target);

/* Given its tables, fills in the histogram's `tallies`, and `all_rows` in order of first
 * appearance. */
void histogram_find_rows(Histogram *histogram);

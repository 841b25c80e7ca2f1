/* How the cycles of each basic block are distributed: diff --cycles-hist. */
#pragma once

#include "commands/diff/comparison.h"

/* They are of equal width, and reach to twice the block's average. The last has all above that. */
enum { SPREAD_BUCKETS = 8 };

/* Fills in the `spread` of each block, in every recording but the baseline. */
void block_spreads_find(Comparison *comparison);

/* A bar for each bucket. */
void block_spread_write(const u64 *spread, GString *out);

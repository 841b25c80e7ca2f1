/* Single samples of a row, and those around them: report --samples. Both return Hits, in order of
 * time. */
#pragma once

#include "profile/rows.h"

#define ROW_SAMPLE_NEEDS \
    ((ExtraNeeds){       \
        .needs = NEEDS_COMM | NEEDS_TID | NEEDS_CPU, .detail = DETAIL_LINES, .hits = true})

/* At most so many of the row's own samples, spread evenly among them. */
GArray *row_samples(const Histogram *histogram, const Row *row, u64 most);

/* The hit, with at most `reach` of its thread's samples on each side. */
GArray *samples_around(const Profile *profile, const Hit *hit, guint reach);

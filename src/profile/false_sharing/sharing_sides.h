/* Counts a cache line's accesses, in all and by side. */
#pragma once

#include "profile/false_sharing/access_conflicts.h"
#include "profile/false_sharing/sharing.h"

bool access_was_snooped(const Sharing *sharing, const Access *access);

/* The first counts only what a sample's source says. The second also counts contention. */
void access_counts_add(AccessCounts *traffic, const Tally *tally, u64 count);
void access_counts_add_hit(const Sharing *sharing, AccessCounts *traffic,
                           const LineAccess *line_access);

/* Gives a line its sides and its number of threads, from its LineAccesses. */
void sharing_sides_find(const Sharing *sharing, SharedLine *line, const GArray *accesses);
void sharing_sides_free(GArray *sides);

/* What the counters of a sampled group (:S) have counted since its last sample. */
#pragma once

#include "engine/worker.h"

typedef struct GroupCounts GroupCounts;

GroupCounts *group_counts_new(void);
void group_counts_free(GroupCounts *counts);

/* Call this for every sample, in order. */
void group_counts_follow(GroupCounts *counts, const Worker *worker);
/* Writes a line with the rate or ratio of one of the last group's events, if it has one. */
void group_counts_write_metric(const GroupCounts *counts, const Event *event, GString *out);

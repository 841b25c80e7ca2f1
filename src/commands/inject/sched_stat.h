/* --sched-stat: a sched_switch has the stack in which a thread stopped, and a later
 * sched_stat_sleep, or the like, has how long for. Each of those becomes a copy of that switch,
 * whose period is that time. */
#pragma once

#include "engine/worker.h"

typedef struct SchedStat SchedStat;

/* Fails unless the recording has such events. */
SchedStat *sched_stat_new(const Session *session, GError **error);
void sched_stat_free(SchedStat *merger);

/* The worker's sample is in `out` from `start` on, with the fields of `stored`. This takes it out
 * or replaces it, if it is one of the scheduler's. */
void sched_stat_merge(SchedStat *merger, const Worker *worker, const Attr *stored, GByteArray *out,
                      guint start);
/* How many delays had no switch before them. */
u64 sched_stat_unmatched(const SchedStat *merger);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchedStat, sched_stat_free)

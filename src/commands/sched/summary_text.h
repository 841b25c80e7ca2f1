/* The tables that end `sched timehist`. */
#pragma once

#include "commands/sched/summary.h"
#include "ui/json_text.h"

/* `by_state` splits the waits, in place of giving the extremes of the runs. */
void sched_summary_write(const SchedSummary *summary, const Schedule *schedule, bool by_state,
                         GString *out);
json_t *sched_summary_json(const SchedSummary *summary, const Schedule *schedule);

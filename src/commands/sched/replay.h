/* Acts out a plan, with a thread for each task. */
#pragma once

#include "commands/sched/replay_plan.h"

typedef struct {
    u64 elapsed, cpu; /* nanoseconds */
} Performance;

bool replay_perform(const ReplayPlan *plan, Performance *performance, GError **error);

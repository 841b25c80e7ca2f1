/* Replays a plan, with a thread for each task. */
#pragma once

#include "commands/sched/replay_plan.h"

typedef struct {
    u64 elapsed, cpu; /* nanoseconds */
} ReplayTimes;

bool replay_run(const ReplayPlan *plan, ReplayTimes *times, GError **error);

/* The subcommands of sched that follow the schedule of a recording. */
#pragma once

#include "cli/shared_options/input.h"
#include "commands/sched/sched_text.h"

typedef struct {
    InputSettings input;
    TableFormat format;
    LatencyOptions latency;
    BucketScale buckets;
    TimehistOptions timehist;
    MapOptions map;
    FilterOptions coloured;
    u64 repeats;
} SchedSettings;

/* The invocation's settings are SchedSettings. */
bool sched_latency_run(Invocation *invocation, GError **error);
bool sched_timehist_run(Invocation *invocation, GError **error);
bool sched_map_run(Invocation *invocation, GError **error);
bool sched_replay_run(Invocation *invocation, GError **error);

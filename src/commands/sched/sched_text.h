/* The views of `sched`. Those that take a session read it through. */
#pragma once

#include "commands/sched/latency.h"
#include "ui/terminal.h"

typedef struct {
    Session *session;
    Schedule *schedule;
    const Filter *filter;
    bool is_json;
    Terminal *terminal;
} SchedView;

typedef enum { BUCKETS_NONE, BUCKETS_LOGARITHMIC, BUCKETS_LINEAR } Buckets;

bool latency_write(const SchedView *view, const LatencyOptions *options, Buckets buckets,
                   GError **error);

typedef struct {
    bool shows_summary, shows_only_summary, shows_only_idle;
    bool shows_cpus, shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority,
        shows_wait_before_move, shows_stacks;
    u64 most_frames;
    GArray *priorities; /* int, ascending; NULL: any */
} TimehistOptions;

bool timehist_write(const SchedView *view, const TimehistOptions *options, GError **error);

typedef struct {
    bool is_compact, is_fuzzy, has_colour;
    GArray *cpus, *coloured_cpus; /* int, ascending, or NULL */
    const Filter *coloured_tasks;
    GStrv names; /* NULL: all */
} MapOptions;

bool sched_map_write(const SchedView *view, const MapOptions *options, GError **error);

/* `repeats` of 0 is for ever. */
bool replay_write(const SchedView *view, u64 repeats, GError **error);

/* Turns the scheduler's events into the rows and the summary of `sched timehist`. */
#pragma once

#include "commands/sched/summary.h"

typedef struct {
    bool shows_summary, shows_only_summary, shows_only_idle;
    bool shows_cpus, shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority,
        shows_pre_migration, shows_stacks;
    u64 most_frames;
    GArray *priorities; /* int, ascending; NULL: any */
} TimehistOptions;

typedef struct {
    const SchedEvent *event; /* a switch, a wake-up or a migration */
    /* The rest is only for a switch. A duration may be UNKNOWN_LENGTH. */
    u64 wait, delay, run, pre_migration;
    const GPtrArray *callers; /* the names of functions, innermost first */
} TimehistRow;

typedef struct {
    const TimehistOptions *options;
    SchedSummary *summary; /* is filled, if the options ask for it */
    void (*on_row)(void *context, const TimehistRow *row);
    void *context;
} TimehistPass;

bool timehist_read(const TimehistPass *pass, Schedule *schedule, Session *session,
                   const Filter *filter, GError **error);

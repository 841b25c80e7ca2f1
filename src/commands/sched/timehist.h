/* Makes the rows and the summary of `sched timehist` from the scheduler's events. */
#pragma once

#include "commands/sched/summary.h"

typedef struct {
    bool shows_summary, shows_only_summary, shows_only_idle;
    bool shows_cpus, shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority,
        shows_pre_migration, shows_stacks;
    u64 most_frames;
    GArray *priorities; /* int, ascending; NULL: any */
} TimehistOptions;

enum { TIMEHIST_WAIT, TIMEHIST_DELAY, TIMEHIST_RUN, TIMEHIST_PRE_MIGRATION, TIMEHIST_DURATIONS };

typedef struct {
    const SchedEvent *event;           /* a switch, a wake-up or a migration */
                                       /* The rest is only for a switch. */
    u64 durations[TIMEHIST_DURATIONS]; /* each may be UNKNOWN_DURATION */
    const GPtrArray *callers;          /* the names of functions, innermost first */
} TimehistRow;

typedef struct {
    const TimehistOptions *options;
    SchedSummary *summary; /* is filled, if the options ask for it */
    void (*on_row)(void *context, const TimehistRow *row);
    void *context;
} TimehistPass;

bool timehist_read(const TimehistPass *pass, Schedule *schedule, Session *session,
                   const Filter *filter, GError **error);

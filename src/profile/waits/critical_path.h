/* The chain of running and waiting, across threads and processes, that set the elapsed time. */
#pragma once

#include "profile/stacks/sample_walk.h"
#include "profile/waits/activity.h"

/* The profile must be collected with these, and with symbols. */
#define CRITICAL_PATH_NEEDS \
    extra_needs_union(TIMELINE_NEEDS, (ExtraNeeds){.needs = NEEDS_SLEEP | NEEDS_LIFE})

/* A program on the path, with the children that it forked and that run it too; or its other threads
 * that have one name. */
typedef struct CriticalStep {
    const Execution *execution;
    const ThreadLife *thread;    /* one of those threads; NULL for the program */
    struct CriticalStep *parent; /* the program that it is in, or that started it; or NULL */
    u32 depth;                   /* how many ancestors it has */
    u64 start;                   /* when the path first reaches it or its descendants */
    u64 own, total;              /* the time on the path without them, and with */
    u64 running;                 /* a part of `own` */
    GPtrArray *tallies;          /* its own that are on the path */
} CriticalStep;

typedef struct {
    const ThreadLife *last; /* the thread that the path ends in */
    bool is_of_command;     /* that ran from the recording's start to its end */
    u64 start, end;
    u64 by_activity[ACTIVITY_COUNT];
    u64 unexplained;  /* in waits that some thread may have ended, though none is known to */
    u64 *on_path;     /* by tally number: how much of its period is */
    GPtrArray *steps; /* each after its parent */
    InternTable *steps_by_name;
} CriticalPath;

/*
 * `histogram` is of the wall-clock view, with no thread left out. The path ends in the thread
 * `tid`; or with 0, where the recorded command exits, or else in the busiest thread. NULL if there
 * is no such thread.
 */
CriticalPath *critical_path_new(const Histogram *histogram, i32 tid);
void critical_path_free(CriticalPath *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CriticalPath, critical_path_free)

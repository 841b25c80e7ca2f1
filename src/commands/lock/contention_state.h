/* The options, the rows and the working state of an analysis of lock contention. */
#pragma once

#include "base/key_list.h"
#include "fields/filter.h"
#include "profile/call_sites.h"

typedef enum {
    LOCK_ACQUIRED,
    LOCK_CONTENDED,
    LOCK_MEAN_WAIT,
    LOCK_TOTAL_WAIT,
    LOCK_MAX_WAIT,
    LOCK_MIN_WAIT,
    LOCK_FIGURES
} LockFigure;

extern const char *const lock_figure_names[LOCK_FIGURES + 1];

typedef enum { BY_CALLER, BY_LOCK, BY_LOCK_NAME, BY_WAITER, BY_OWNER, BY_CGROUP } LockGrouping;

typedef struct {
    LockGrouping grouping;
    KeyList order;
    KeyList types;          /* indexes of the lock types to keep; empty: all */
    GStrv locks;            /* addresses or names of the locks to keep; NULL: all */
    GStrv stack_substrings; /* keep waits under a function whose name contains one; NULL: all */
    GStrv cgroups;          /* keep waits in these, or below them; NULL: all */
    u64 skipped_frames;     /* to skip after the lock's own functions */
    u64 most_frames;        /* 0: a caller is one frame */
} ContentionOptions;

/* Members that are not in the grouping's key describe just one of the row's waits. */
typedef struct {
    u64 figures[LOCK_FIGURES];
    u64 timed; /* how many of its waits were seen to end */
    u64 address;
    const char *name, *type; /* of the lock; the name may be "" */
    i32 tid; /* of the waiter; or by owner, of that, and then perhaps UNKNOWN_OWNER */
    const char *comm;
    u64 cgroup;
    const char *cgroup_name; /* NULL if it is unknown */
    const CallSite *const *stack;
    u32 depth;
} LockRow;

typedef struct {
    GPtrArray *rows;
    u64 untimed;        /* waits of which only one end was recorded */
    u64 without_cgroup; /* waits that the filter left out, as their cgroup has no name */
    bool has_wanted_lock;

    const Session *session;
    const ContentionOptions *options;
    CallSites *sites;
    InternTable *rows_by_key, *locks;
    GHashTable *waits;
    InternTable *waiters; /* from a task to its Waiter */
    Arena arena;
} Contention;

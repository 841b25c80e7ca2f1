/* Waits for the kernel's locks, added up by caller, lock or thread. */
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

typedef enum { BY_CALLER, BY_LOCK, BY_LOCK_NAME, BY_WAITER } LockGrouping;

typedef struct {
    LockGrouping grouping;
    KeyList order;
    KeyList types;          /* indexes of the lock types to keep; empty: all */
    GStrv locks;            /* addresses or names of the locks to keep; NULL: all */
    GStrv stack_substrings; /* keep waits under a function whose name contains one; NULL: all */
    u64 skipped_frames;     /* to skip after the lock's own functions */
    u64 most_frames;        /* 0: a caller is one frame */
} ContentionOptions;

/* Members that are not in the grouping's key describe just one of the row's waits. */
typedef struct {
    u64 figures[LOCK_FIGURES];
    u64 timed; /* how many of its waits were seen to end */
    u64 address;
    const char *name, *type; /* of the lock; the name may be "" */
    i32 tid;
    const char *comm;
    const CallSite *const *stack;
    u32 depth;
} LockRow;

typedef struct {
    GPtrArray *rows;
    u64 untimed; /* waits of which only one end was recorded */

    const Session *session;
    const ContentionOptions *options;
    CallSites *sites;
    InternTable *rows_by_key, *locks;
    GHashTable *waits;
    Arena arena;
} Contention;

/* Call contention_clear afterwards, even on failure. */
bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error);
void contention_clear(Contention *contention);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contention, contention_clear)

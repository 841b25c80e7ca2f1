/* Waits for the kernel's locks, added up by caller, lock or thread. */
#pragma once

#include "base/key_list.h"
#include "fields/filter.h"
#include "profile/call_sites.h"

typedef enum {
    LOCK_ACQUIRED,
    LOCK_CONTENDED,
    LOCK_MEAN,
    LOCK_TOTAL,
    LOCK_MOST,
    LOCK_LEAST,
    LOCK_FIGURES
} LockFigure;

extern const char *const lock_figure_names[LOCK_FIGURES + 1];

typedef enum { BY_CALLER, BY_LOCK, BY_LOCK_NAME, BY_WAITER } LockGrouping;

typedef struct {
    LockGrouping grouping;
    KeyList order;
    KeyList types;      /* only these, if any */
    GStrv locks;        /* only those of these addresses or names; NULL: any */
    GStrv stack_parts;  /* only waits with a function whose name has one of these; NULL: any */
    u64 skipped_frames; /* more than the lock's own functions */
    u64 most_frames;    /* 0: a caller is one frame */
} ContentionOptions;

/* Only what the grouping tells apart is certain to be true of every wait in a row. */
typedef struct {
    u64 figures[LOCK_FIGURES];
    u64 timed; /* how many of its waits were seen to end */
    u64 address;
    const char *name, *type; /* of the lock; the first may be "" */
    i32 tid;
    const char *comm;
    const CallSite *const *stack;
    u32 depth;
} LockRow;

typedef struct {
    GPtrArray *rows;
    u64 unended, unbegun; /* waits of which only one end was recorded */

    const Session *session;
    const ContentionOptions *options;
    CallSites *sites;
    InternTable *rows_by_key, *locks;
    GHashTable *waits;
    Arena arena;
} Contention;

/* Clear it, whether or not this succeeds. */
bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error);
void contention_clear(Contention *contention);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contention, contention_clear)

/*
 * The one walk over a histogram's samples, for everything that shows stacks or time: the exports,
 * the web pages and the browser's flame graph. A caller names the parts that it needs, and only
 * those are computed.
 */
#pragma once

#include "profile/histogram.h"
#include "profile/stacks/flame.h"

typedef enum {
    WALK_MAIN_BINARY = 1 << 0, /* the program that was profiled */
    WALK_TREE = 1 << 1,        /* each stack's node in the tree of functions */
    WALK_SELF = 1 << 2,        /* the function that each stack's self time counts for */
    WALK_FLAME = 1 << 3,       /* the tree, with sums. Such a walk has only one table */
    WALK_TIMELINES = 1 << 4,   /* each thread's samples in time order */
} WalkParts;

/* What a profile must be collected with for WALK_TIMELINES. */
#define TIMELINE_NEEDS ((ExtraNeeds){.needs = NEEDS_COMM | NEEDS_PID | NEEDS_TID, .hits = true})

/* A distinct stack. Its tally has the thread and the weight. */
typedef struct {
    const Tally *tally;
    u32 node, self; /* numbers of a node and a function of the tree */
    WaitKind state;
} WalkedStack;

typedef struct {
    u64 time, period; /* a wait has the time of its end */
    const WalkedStack *stack;
} TimedSample;

typedef struct ThreadTimeline {
    i32 pid, tid;
    char *name;      /* the thread's latest */
    GArray *samples; /* TimedSample; at least one */
    /* The main thread, or if that has no samples, the first of the process. */
    const struct ThreadTimeline *process;
} ThreadTimeline;

typedef struct {
    const Histogram *histogram;
    const HistogramTable *table;
    GArray *stacks;     /* WalkedStack, in the order of the tallies */
    GPtrArray *threads; /* ThreadTimeline, by process and then thread */
} WalkedTable;

typedef struct {
    GPtrArray *tables; /* WalkedTable */
    StackTree *tree;   /* shared by all the tables */
    Flame *flame;
    u64 start, end;     /* of all the profile's samples, filtered or not; zeros without times */
    size_t timed_count; /* how many samples those are */
    const Binary *main_binary; /* the executable with the most self time, or NULL */
    Arena arena;
} SampleWalk;

SampleWalk *sample_walk_new(TreeShape shape);
void sample_walk_free(SampleWalk *walk);

/* Walks the selected samples of a table. The tables of one walk may be of different profiles. */
const WalkedTable *sample_walk_add(SampleWalk *walk, const Histogram *histogram,
                                   const HistogramTable *table, WalkParts parts);

/* Of all the hits, which the profile must have. Zeros if there are none. */
void profile_time_span(const Profile *profile, u64 *start, u64 *end);

static inline u64 timed_sample_start(const TimedSample *sample)
{
    return sample->time - (sample->stack->state ? MIN(sample->period, sample->time) : 0);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleWalk, sample_walk_free)

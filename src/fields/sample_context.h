/* The parts of a sample, other than its frames, that a profile keeps apart. */
#pragma once

#include "process/thread_life.h"

/* The parts that a query needs. Samples that differ only in other parts are counted as one. */
typedef u64 Needs;
enum {
    NEEDS_COMM = 1 << 0,
    NEEDS_PID = 1 << 1,
    NEEDS_TID = 1 << 2,
    NEEDS_CPU = 1 << 3,
    NEEDS_TIME = 1 << 4,
    NEEDS_WEIGHT = 1 << 5,
    NEEDS_RAW = 1 << 6,
    NEEDS_BRANCH = 1 << 7,
    NEEDS_ACCESS = 1 << 8, /* an Access takes the place of the raw data */
    NEEDS_SLEEP = 1 << 9,  /* as does a SleepContext, for a sleep */
    NEEDS_LIFE = 1 << 10,
    NEEDS_PARALLELISM = 1 << 11,
    NEEDS_PARENT = 1 << 12,
    NEEDS_HISTORY = 1 << 13, /* BranchCounts take the place of the raw data */
    NEEDS_BLOCK = 1 << 14,   /* with NEEDS_BRANCH: the code between branches is counted instead */
    NEEDS_CGROUP_NAMESPACE = 1 << 15,
    /* The registry gives this bit and those above it to its numbers, one each. */
    NEEDS_FIRST_PLAIN_KEY = 1 << 20,
};

enum {
    BRANCH_MISPREDICTED = 1,
    BRANCH_PREDICTED = 2,
    BRANCH_IN_TRANSACTION = 4,
    BRANCH_ABORTED = 8
};

/* One branch of a sample's history, summed over the iterations of the loop that it is in. */
typedef struct {
    u32 cycles;
    u16 taken, timed, predicted, mispredicted, aborted, unused;
} BranchCounts;

typedef struct {
    Needs key; /* the number's bit */
    u64 value;
} KeyValue;

/* Has no padding, so that it can be hashed. A part that is not needed is zero. */
typedef struct {
    const char *comm;           /* NULL if the thread has no name; then `tid` is kept */
    const ThreadLife *life;     /* NULL if the thread is unknown */
    const Execution *execution; /* with `life` */
    const char *parent;         /* see profile/collect/stack_patterns.h; NULL if there is none */
    u64 time;
    u64 weight;
    NamespaceId cgroup_namespace;
    u16 event;
    u8 cut;        /* why the stack stops short, if it does */
    u8 wakeup : 4; /* a Wakeup */
    u8 branch_flags : 4;
    i32 pid, tid, cpu;
    u16 branch_cycles;
    u16 parallelism; /* the threads that were on a CPU; 0 for a wait or the idle task */
    u16 raw_size;
    u16 value_count;
    KeyValue values[]; /* one for each number that is needed */
} SampleContext;

static inline size_t sample_context_size(const SampleContext *context)
{
    return sizeof *context + context->value_count * sizeof(KeyValue);
}

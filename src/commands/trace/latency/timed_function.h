/* A function or system call that `trace --latency` times, with what has been seen of it. */
#pragma once

#include "commands/trace/latency/durations.h"
#include "process/frame.h"

typedef enum { TIMED_USER, TIMED_KERNEL, TIMED_SYSCALL } TimedKind;

/* One finished call. */
typedef struct {
    u64 start, duration;
    i32 pid, tid;
    const char *comm; /* NULL if it is unknown */
    GArray *callers;  /* Frame, innermost first; NULL if the call is not to be kept */
} TimedCall;

typedef struct {
    char *name;
    TimedKind kind;
    const char *file; /* of a user function */
    bool is_from_pattern;
    guint inlined_places; /* where its calls cannot be seen */
    bool is_split;        /* callers may do a part of its work, and then jump past its entry */
    bool may_escape;      /* by a tail call that has no probes */

    Durations durations;
    u64 unfinished, unstarted; /* calls whose end, or whose start, was not seen */
    u64 discarded;             /* calls that may span lost events */
    u64 inner_hits;            /* of any probe, between the start and the end of its calls */
    GArray *slowest;           /* TimedCall: every call that took at least `least_kept` */
    u64 least_kept;
} TimedFunction;

TimedFunction *timed_function_new(const char *name, TimedKind kind);
void timed_function_free(TimedFunction *function);

/* Takes over the call's `callers`. */
void timed_function_add(TimedFunction *function, TimedCall call);

/* Leaves in `slowest` only the slow calls, longest first: those that took at least `least`, or if
 * that is 0, those that stand out. */
void timed_function_keep_slow(TimedFunction *function, u64 least);

void timed_call_clear(TimedCall *call);

/* Converts context switches and wake-ups into off-CPU samples, whose periods are the time waited.
 */
#pragma once

#include "events/tracepoint/trace_field.h"
#include "record/off_cpu/wait.h"

typedef struct WaitTracker WaitTracker;

typedef enum {
    CHANGE_STACK,     /* the thread is about to be switched out, with this stack */
    CHANGE_INSPECTED, /* /proc shows that it is asleep, with this stack */
    CHANGE_IGNORED,   /* it is a kernel thread */
    CHANGE_ASLEEP,
    CHANGE_PREEMPTED,
    CHANGE_WOKEN,
    CHANGE_RUNNING,
    CHANGE_WATCHED, /* its switches are recorded from now on */
    CHANGE_BORN,
    CHANGE_EXECUTED,
    CHANGE_EXITED,
    /* From this time, and for at least the sample's period, switches may be missing. This ends
     * every wait. */
    CHANGE_PAUSE,
    /* WaitTracker's own readings of /proc: a thread's state, without and with its statistics. */
    CHANGE_STATE,
    CHANGE_STATISTICS,
} ThreadChangeKind;

/* How to read the wake-up tracepoint, if it is recorded. */
typedef struct {
    TraceField woken; /* the woken thread's id */
    bool are_recorded;
    bool sees_all; /* every wake-up is recorded, not only those that a measured thread causes */
} Wakeups;

/* `events` are the stored events. Waits shorter than `threshold` are summed. */
WaitTracker *wait_tracker_new(const GPtrArray *events, Wakeups wakeups, u64 threshold);
void wait_tracker_free(WaitTracker *waits);

/* Uses the sample's thread, time and CPU. Changes may be added in any order, and by several threads
 * at once. */
void wait_tracker_add(WaitTracker *waits, ThreadChangeKind kind, const Sample *sample);
/* For CHANGE_STACK and CHANGE_INSPECTED, which also use the sample's chain and `misc`. */
void wait_tracker_add_stack(WaitTracker *waits, ThreadChangeKind kind, const Sample *sample,
                            SleepSite site);
/* The sample is the waker's, with its chain and raw data. */
void wait_tracker_add_wakeup(WaitTracker *waits, const Sample *sample, WakerKind kind);
void wait_tracker_add_exit(WaitTracker *waits, const Sample *sample, i32 parent_pid);

/* Returns a ThreadId for each new sleeper whose stack or site is unknown. Free the array. */
GArray *wait_tracker_take_unexplained(WaitTracker *waits);

/* Gives the time at which a round of draining began. */
void wait_tracker_begin_round(WaitTracker *waits, u64 time);

/* Appends the waits that ended by `time`. No change that is added later may be before `time`. */
void wait_tracker_flush(WaitTracker *waits, u64 time, SampleOutput *out);

/* No sample that is still to be appended will be before this time. */
u64 wait_tracker_earliest_pending(const WaitTracker *waits);

/* Appends the waits that ended by `time`, and the part so far of each unfinished wait. */
void wait_tracker_cut(WaitTracker *waits, u64 time, SampleOutput *out);

/* From context switches and wake-ups to samples whose periods are the time that a thread waited. */
#pragma once

#include "events/tracepoint/trace_field.h"
#include "record/off_cpu/wait.h"

typedef struct WaitTracker WaitTracker;

typedef enum {
    CHANGE_STACK,   /* the thread is about to be switched out, here */
    CHANGE_IGNORED, /* it is one of the kernel's own */
    CHANGE_ASLEEP,
    CHANGE_PREEMPTED,
    CHANGE_WOKEN,
    CHANGE_RUNNING,
    CHANGE_WATCHED, /* its switches are seen from now on */
    CHANGE_BORN,
    CHANGE_EXECUTED,
    CHANGE_EXITED,
    /* From then on, and for at least as long as the period, switches may go unseen. So every wait
       is over. */
    CHANGE_PAUSE,
    /* What WaitTracker itself reads from /proc: a thread's state, and that with its statistics. */
    CHANGE_STATE,
    CHANGE_STATISTICS,
} ThreadChangeKind;

/* What the tracepoint of wake-ups tells, if it is recorded. */
typedef struct {
    TraceField woken; /* the thread's id */
    bool sees_all;    /* and not only those that a watched thread causes */
} Wakeups;

/* `events` are the recording's. */
WaitTracker *wait_tracker_new(const GPtrArray *events, Wakeups wakeups);
void wait_tracker_free(WaitTracker *waits);

/* Of the sample it takes the thread, time and CPU; for CHANGE_STACK the chain and `misc`; and for
 * CHANGE_WOKEN the tracepoint's data. Turns may come in any order. */
void wait_tracker_add(WaitTracker *waits, ThreadChangeKind kind, const Sample *sample);

/* A round of draining the rings began then. */
void wait_tracker_begin_round(WaitTracker *waits, u64 time);

/* Appends waits that ended by then. No turn that is still to be added may be earlier. */
void wait_tracker_flush(WaitTracker *waits, u64 time, SampleOutput *out);

/* The time that no sample still to be appended is before. */
u64 wait_tracker_earliest_pending(const WaitTracker *waits);

/* Appends all that ended by then, and of each wait that goes on, the part so far. */
void wait_tracker_cut(WaitTracker *waits, u64 time, SampleOutput *out);

/* From context switches and wake-ups to samples whose periods are the time that a thread waited. */
#pragma once

#include "events/tracepoint/trace_field.h"
#include "perfdata/sample.h"

typedef struct Waits Waits;

typedef enum {
    TURN_STACK,   /* the thread is about to be switched out, here */
    TURN_IGNORED, /* it is one of the kernel's own */
    TURN_ASLEEP,
    TURN_PREEMPTED,
    TURN_WOKEN,
    TURN_RUNNING,
    TURN_WATCHED, /* its switches are seen from now on */
    TURN_BORN,
    TURN_EXECUTED,
    TURN_EXITED,
    /* From then on, and for at least as long as the period, switches may go unseen. So every wait
       is over. */
    TURN_PAUSE,
    /* What Waits itself reads from /proc: a thread's state, and that with its statistics. */
    TURN_STATE,
    TURN_STATISTICS,
} TurnKind;

/* What the tracepoint of wake-ups tells, if it is recorded. */
typedef struct {
    TraceField woken; /* the thread's id */
    bool sees_all;    /* and not only those that a watched thread causes */
} Wakeups;

/* `events` are the recording's. */
Waits *waits_new(const GPtrArray *events, Wakeups wakeups);
void waits_free(Waits *waits);

/* Of the sample it takes the thread, time and CPU; for TURN_STACK the chain and `misc`; and for
 * TURN_WOKEN the tracepoint's data. Turns may come in any order. */
void waits_add(Waits *waits, TurnKind kind, const Sample *sample);

/* A round of draining the rings began then. */
void waits_see_round(Waits *waits, u64 time);

/* Appends waits that ended by then. No turn that is still to be added may be earlier. */
void waits_settle(Waits *waits, u64 time, GByteArray *out);

/* The time that no sample still to be appended is before. */
u64 waits_earliest_pending(const Waits *waits);

/* Appends all that ended by then, and of each wait that goes on, the part so far. */
void waits_cut(Waits *waits, u64 time, GByteArray *out);

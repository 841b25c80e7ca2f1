/* From context switches to samples whose periods are the time that a thread waited. */
#pragma once

#include "format/sample.h"

typedef struct Waits Waits;

typedef enum {
    TURN_STACK,   /* the thread is about to be switched out, here */
    TURN_IGNORED, /* the same, of one of the kernel's own */
    TURN_ASLEEP,
    TURN_PREEMPTED,
    TURN_RUNNING,
    TURN_BORN,
    TURN_EXITED,
    /* From then on, and for at least as long as the period, switches may go unseen. So every wait
       is over. */
    TURN_PAUSE,
} TurnKind;

/* `events` are the recording's. */
Waits *waits_new(const GPtrArray *events);
void waits_free(Waits *waits);

/* Of the sample it takes the thread, time and CPU, and for TURN_STACK the chain and `misc`. Turns
 * may come in any order. */
void waits_add(Waits *waits, TurnKind kind, const Sample *sample);

/* Appends the waits that ended by then. No turn that is still to be added may be earlier. */
void waits_settle(Waits *waits, u64 time, GByteArray *out);

/* The same, and of each wait that goes on, the part so far. */
void waits_cut(Waits *waits, u64 time, GByteArray *out);

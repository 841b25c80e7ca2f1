/* The scheduler's tracepoints, read by the formats in the recording. */
#pragma once

#include "engine/session.h"

typedef enum {
    SCHED_NOTHING,
    SCHED_SWITCH,    /* `task` leaves the CPU to `other` */
    SCHED_ARRIVAL,   /* `task` comes on to it; this follows a switch, and has no tracepoint */
    SCHED_WAKEUP,    /* of `task`, while `other` runs */
    SCHED_MIGRATION, /* of `task`, while `other` runs */
    SCHED_RUNTIME,   /* `task` is charged for some */
    SCHED_FORK,      /* `task` is born to `other` */
} SchedKind;

typedef struct {
    TraceField tid, comm, priority;
} TaskFields;

typedef struct {
    SchedKind kind;
    const Tracepoint *tracepoint;
    TaskFields task, other;
    TraceField context, state, runtime, from, to;
} SchedFormat;

/* A SchedFormat for each of the recording's events. */
GArray *sched_formats_new(const Session *session);

bool sched_has_switches(const Session *session);
/* How many CPUs the recording says that its machine had; 0 if it does not. */
guint sched_cpu_count(const Session *session);

/* Whether the event came from an interrupt, and so was not the doing of the task that ran. */
bool sched_is_in_interrupt(const SchedFormat *format, Bytes raw);

typedef struct {
    char letters[8]; /* such as "S" or "R+" */
} TaskState;

/* The numbers differ between kernels, so this asks the format. `known` is a cache. */
TaskState sched_state(const SchedFormat *format, Bytes raw, InternTable *known);

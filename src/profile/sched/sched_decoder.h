/* The scheduler's tracepoints, read by the formats in the recording. */
#pragma once

#include "engine/session.h"
#include "events/tracepoint/trace_binding.h"

typedef enum {
    SCHED_NOTHING,
    SCHED_SWITCH,    /* `task` leaves the CPU to `other` */
    SCHED_SWITCH_IN, /* `task` gets the CPU; this follows a switch, and has no tracepoint */
    SCHED_WAKEUP,    /* of `task`, while `other` runs */
    SCHED_MIGRATION, /* of `task`, while `other` runs */
    SCHED_RUNTIME,   /* the kernel charges running time to `task` */
    SCHED_FORK,      /* `other` creates `task` */
} SchedKind;

/* The slots of a scheduler tracepoint's TraceBinding. Each task has three. */
enum { TASK_TID, TASK_COMM, TASK_PRIORITY, TASK_SLOTS };
enum { SLOT_TASK = 0, SLOT_OTHER = TASK_SLOTS, SLOT_VALUE = 2 * TASK_SLOTS, SLOT_DESTINATION };

/* Fills `bindings` for the recording's events. Their kinds are SchedKinds. */
void sched_bind_events(const Session *session, GArray *bindings);

bool sched_has_switches(const Session *session);
/* How many CPUs the recording says that its machine had; 0 if it does not. */
guint sched_cpu_count(const Session *session);

/* Whether a wake-up came from an interrupt, and not from the task that was running. */
bool sched_is_in_interrupt(const TraceBinding *binding, Bytes raw);

typedef struct {
    char letters[8]; /* such as "S" or "R+" */
} TaskState;

/* The state in which a switch leaves its task. The numbers differ between kernels, so the letters
 * come from the print format. `known` caches them. */
TaskState sched_state(const TraceBinding *binding, Bytes raw, InternTable *known);

/* Finds the row that a wait counts in, by the grouping and the filters. */
#pragma once

#include "commands/lock/contention_state.h"
#include "commands/lock/owner_probes.h"

/* The fields of the tracepoints of waits. */
enum { ADDRESS, FLAGS, NAME };

typedef struct {
    const char *name;
    bool is_wanted;
} Lock;

/* NULL if the options filter the wait out. */
LockRow *lock_row_for(Contention *contention, const TraceHit *hit);

/* Keeps what a probe saw, for the task's next wait. */
void lock_rows_note_owner(Contention *contention, const TraceHit *hit, LockOwner owner);

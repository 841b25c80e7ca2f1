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

#define MMAP_LOCK "mmap_lock"

/* What other events have said about a task's next wait. */
typedef struct {
    LockOwner owner; /* of the lock that it last found taken */
    bool takes_mmap_lock;
} Waiter;

/* NULL if the options filter the wait out. */
LockRow *lock_row_for(Contention *contention, const TraceHit *hit);

void lock_rows_note_owner(Contention *contention, const TraceHit *hit, LockOwner owner);
void lock_rows_note_mmap_lock(Contention *contention, const TraceHit *hit, bool is_being_taken);

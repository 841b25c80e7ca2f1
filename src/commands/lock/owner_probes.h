/* Who holds a lock that a thread finds taken. The tracepoints do not say, so kprobes on the slow
 * paths of mutexes and rwsems read the lock's `owner`, and that task's id and name. */
#pragma once

#include "engine/tracepoint_pass.h"
#include "events/selection.h"

/* The probes' events, and their fields for a TraceSpec. */
#define MUTEX_OWNER_EVENT "mutex_owner"
#define RWSEM_OWNER_EVENT "rwsem_owner"
#define OWNER_FIELDS "lock", "owner", "owner_again", "near_pid", "near_comm"

/* Adds the probes, and selects their events. measuring_clear removes them. */
bool owner_probes_select(Selection *selection, MessageFunction *warn, GError **error);

enum { OWNER_COMM_SIZE = 16, UNKNOWN_OWNER = -1 };

typedef struct {
    u64 lock;
    i32 tid; /* or UNKNOWN_OWNER */
    char comm[OWNER_COMM_SIZE];
} LockOwner;

LockOwner lock_owner_of_hit(const TraceHit *hit, bool is_rwsem);

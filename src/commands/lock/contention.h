/* Waits for the kernel's locks, added up by caller, lock, thread or cgroup. */
#pragma once

#include "commands/lock/contention_state.h"

/* A process's mmap_lock has no symbol. It is the rwsem that a task waits for between these. */
#define MMAP_LOCK_START_EVENT "mmap_lock:mmap_lock_start_locking"
#define MMAP_LOCK_RETURN_EVENT "mmap_lock:mmap_lock_acquire_returned"
bool contention_wants_mmap_lock(const ContentionOptions *options);

/* Call contention_clear afterwards, even on failure. */
bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error);
void contention_clear(Contention *contention);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contention, contention_clear)

/* Waits for the kernel's locks, added up by caller, lock, thread or cgroup. */
#pragma once

#include "commands/lock/contention_state.h"

/* Call contention_clear afterwards, even on failure. */
bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error);
void contention_clear(Contention *contention);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contention, contention_clear)

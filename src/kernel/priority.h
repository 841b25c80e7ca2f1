/* How soon the thread that drains the rings gets a CPU. Its children and new threads keep the
 * usual. */
#pragma once

#include "base/error.h"
#include "base/types.h"

/* A short time slice, which since Linux 6.12 lets it go ahead of busy threads and needs no rights.
 */
void priority_ask_for_prompt_wakeups(void);

/* SCHED_FIFO. */
bool priority_take_realtime(u64 priority, GError **error);

/* The scheduling of the thread that drains the ring buffers. Its children do not inherit it. */
#pragma once

#include "base/types.h"

/* Asks for a short time slice, which needs no privilege. From Linux 6.12, such a thread runs ahead
 * of busy ones. */
void priority_shorten_slice(void);

/* Switches the calling thread to SCHED_FIFO. */
bool priority_take_realtime(u64 priority, GError **error);

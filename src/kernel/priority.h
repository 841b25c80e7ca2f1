/* How soon the thread that drains the rings gets a CPU. What it starts keeps the usual. */
#pragma once

#include "base/types.h"

/* A short time slice, which needs no rights. From Linux 6.12 it goes ahead of busy threads. */
void priority_ask_for_prompt_wakeups(void);

/* SCHED_FIFO. */
bool priority_take_realtime(u64 priority, GError **error);

/* The data of the page's tab of CPUs: `Slices` in web/data.d.ts. */
#pragma once

#include "profile/sched/cpu_history.h"

/* The history is finished, and has slices. `start` is the time of the first slot. */
void page_cpus_write(const CpuHistory *history, u64 start, GString *out);

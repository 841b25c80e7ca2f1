/* The data of the page's tab of CPUs: `Slices` in web/data.d.ts. */
#pragma once

#include "profile/sched/timechart.h"

/* The history is finished. `chart` may be NULL, if the history has slices. `start` is the time of
 * the first slot. */
void page_cpus_write(const CpuHistory *history, const Timechart *chart, u64 start, GString *out);

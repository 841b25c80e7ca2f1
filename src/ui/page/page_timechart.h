/* The lanes of a timechart that the page shows beneath those of the CPUs. */
#pragma once

#include "profile/sched/timechart.h"

/* Writes the member "chart". `start` is the time of slot 0. Bars from `end` on are left out. */
void page_timechart_write(const Timechart *chart, u64 start, u64 end, GString *out);

/* The processor's id, as vendors' event tables write it. */
#pragma once

#include "base/types.h"

/* "GenuineIntel-6-55-4", or on Arm "0x00000000410fd0c0"; $PERF_CPUID if it is set. May be NULL. */
char *cpu_id(int cpu);
/* The id in perf.data's form: "GenuineIntel,6,85,4". */
char *cpu_id_as_recorded(int cpu);

/* Whether a table's regular expression covers the id, with or without its stepping or revision. */
bool cpu_id_matches(const char *pattern, const char *id);

/* The rate of the time stamp counter, in hertz; NaN on a machine without one. */
double cpu_tsc_frequency(void);

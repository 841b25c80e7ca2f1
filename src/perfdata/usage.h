/* What a recording's target used, as the kernel counted it. perch writes this after the one word of
 * the feature that has the machine's memory, where other readers do not look. */
#pragma once

#include "perfdata/header.h"

/* What is not known is 0. */
typedef struct {
    u64 peak_memory;     /* of the largest process, in bytes */
    u64 cpu_time;        /* in nanoseconds, as is the next */
    u64 unrecorded_time; /* on a CPU, of the children that -p did not follow */
} TargetUsage;

GBytes *usage_pack(u64 machine_memory_kib, const TargetUsage *usage);
TargetUsage header_usage(const Header *header);

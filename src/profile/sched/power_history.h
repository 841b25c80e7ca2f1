/* The idle states and the frequencies of each CPU over time. */
#pragma once

#include "base/types.h"

typedef struct {
    u64 start, end; /* an end of 0: it lasted to the end of the recording */
    u32 value;      /* the state's index in cpuidle, or kHz */
} PowerSpan;

/* One of the two properties. Its elements, by CPU, are NULL or arrays of PowerSpan. */
typedef GPtrArray PowerHistory;

PowerHistory *power_history_new(void);
/* The value of the tracepoint power:cpu_idle when a CPU stops idling. */
#define POWER_EVENT_EXIT UINT32_MAX
void power_history_add(PowerHistory *history, u64 cpu, u64 time, u32 value);

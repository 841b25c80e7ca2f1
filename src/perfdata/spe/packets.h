/* The packets of Arm's Statistical Profiling Extension. A run of them describes one operation. */
#pragma once

#include "base/cursor.h"
#include "perfdata/auxtrace_abi.h"

typedef struct {
    u64 ip, address, physical_address;
    u64 ticks;  /* 0 without a time stamp */
    u64 events; /* the bits of the events packet */
    i32 tid;    /* -1 unless the kernel keeps it in the context register */
    i32 origin; /* a load's data source, in the processor's own numbering; or -1 */
    u16 latency;
    bool has_ip, is_in_kernel, is_load, is_store, is_atomic;
} SpeOperation;

typedef enum { SPE_WHOLE, SPE_BROKEN, SPE_ENDED } SpeResult;

/* After SPE_BROKEN, the next call resumes at the following byte. */
SpeResult spe_next(Cursor *packets, SpeOperation *operation);

/* The access as a PERF_SAMPLE_DATA_SRC value. `origin` is understood only for Arm's own cores. */
u64 spe_data_source(const SpeOperation *operation, bool is_arms_core);

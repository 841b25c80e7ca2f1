/* The packets of Arm's Statistical Profiling Extension. A run of them tells of one operation. */
#pragma once

#include "base/cursor.h"

/* The first word of an AUXTRACE_INFO record. */
enum { AUXTRACE_ARM_SPE = 4 };

typedef struct {
    u64 ip, address, physical_address;
    u64 ticks;  /* 0 without a time stamp */
    u64 events; /* a bit for each thing that befell it */
    i32 tid;    /* -1 unless the kernel keeps it in the context register */
    i32 origin; /* of a load's data, in the processor's own terms; or -1 */
    u16 latency;
    bool has_ip, is_in_kernel, is_load, is_store, is_atomic;
} SpeOperation;

typedef enum { SPE_WHOLE, SPE_BROKEN, SPE_ENDED } SpeResult;

/* After a broken one, the next is looked for from the following byte. */
SpeResult spe_next(Cursor *packets, SpeOperation *operation);

/* As the kernel would describe the access. Only Arm's own cores' origins are known. */
u64 spe_data_source(const SpeOperation *operation, bool is_arms_core);

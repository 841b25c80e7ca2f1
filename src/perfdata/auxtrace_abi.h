/* The layouts of the records that describe and hold a hardware trace. */
#pragma once

#include "perfdata/abi.h"

/* An AUXTRACE_INFO record has one of these as a u32, then 4 unused bytes, then u64 words. */
typedef enum {
    AUXTRACE_NONE,
    AUXTRACE_INTEL_PT,
    AUXTRACE_INTEL_BTS,
    AUXTRACE_CS_ETM,
    AUXTRACE_ARM_SPE,
} AuxtraceType;

/* The body of an AUXTRACE record. The data follows it, and is not counted in the header's size. */
typedef struct {
    u64 size;      /* with up to 7 zeros that pad it to whole words */
    u64 offset;    /* in all that was written to this AUX area; padding is not counted */
    u64 reference; /* for Intel PT, the TSC when it was copied, which completes a packet's 56 bits
                    */
    u32 index;     /* of the AUX area, as in ID_INDEX */
    i32 tid, cpu;  /* -1: any */
    u32 reserved;
} AuxtraceBody;

/* An ID_INDEX record has a u64 count, and then these. */
typedef struct {
    u64 id, index;
    i64 cpu, tid;
} IdIndexEntry;

/* The words of Intel PT's AUXTRACE_INFO. Old files end after PER_CPU, CYC_BIT or the ratio. */
enum {
    PT_INFO_PMU_TYPE,
    PT_INFO_TIME_SHIFT,
    PT_INFO_TIME_MULT,
    PT_INFO_TIME_ZERO,
    PT_INFO_HAS_TIME_ZERO,
    PT_INFO_TSC_BIT, /* this and the other BITs are masks of the attr's config */
    PT_INFO_NORETCOMP_BIT,
    PT_INFO_SWITCHES, /* a PtSwitches */
    PT_INFO_SNAPSHOT,
    PT_INFO_PER_CPU,
    PT_INFO_MTC_BIT,
    PT_INFO_MTC_PERIOD_BITS,
    PT_INFO_TSC_CTC_NUMERATOR,
    PT_INFO_TSC_CTC_DENOMINATOR,
    PT_INFO_CYC_BIT,
    PT_INFO_MAX_NONTURBO_RATIO,
    /* Unless this is 0, the address filter follows, with a NUL and padded to whole words. Newer
     * files then have one more word, which says whether the processor has Event Trace. */
    PT_INFO_FILTER_LENGTH,
    PT_INFO_WORDS,
};

/* What says which thread a CPU ran. */
typedef enum {
    PT_SWITCHES_NONE,
    PT_SWITCHES_TRACEPOINT, /* samples of sched:sched_switch */
    PT_SWITCHES_OF_THREADS, /* SWITCH records */
    PT_SWITCHES_OF_CPUS,    /* SWITCH_CPU_WIDE records */
} PtSwitches;

/* CoreSight's AUXTRACE_INFO starts with these words. A block for each CPU follows. */
enum {
    /* 0: blocks have no ETM_BLOCK_COUNT. 2: as 1, and AUX_OUTPUT_HW_ID records may replace the
     * trace IDs. perf 6.1 reads only 0 and 1. */
    ETM_INFO_VERSION,
    ETM_INFO_TYPE_AND_CPUS, /* the PMU's type in the high half, and the count of blocks */
    ETM_INFO_SNAPSHOT,
    ETM_INFO_WORDS,
};

/* A block starts with these words. ETM_BLOCK_COUNT registers follow. */
enum { ETM_BLOCK_MAGIC, ETM_BLOCK_CPU, ETM_BLOCK_COUNT, ETM_BLOCK_WORDS };

#define ETM3_MAGIC UINT64_C(0x3030303030303030)
#define ETM4_MAGIC UINT64_C(0x4040404040404040)
#define ETE_MAGIC UINT64_C(0x5050505050505050)

enum { ETM3_ETMCR, ETM3_ETMTRACEIDR, ETM3_ETMCCER, ETM3_ETMIDR, ETM3_REGISTERS };

/* ETE has ETMv4's registers, and one more. A newer file ends either list with the driver's
 * ts_source, which is 1 if timestamps are of the virtual counter that TIME_CONV converts. */
enum {
    ETM4_TRCCONFIGR,
    ETM4_TRCTRACEIDR,
    ETM4_TRCIDR0,
    ETM4_TRCIDR1,
    ETM4_TRCIDR2,
    ETM4_TRCIDR8,
    ETM4_TRCAUTHSTATUS,
    ETM4_REGISTERS,
    ETE_TRCDEVARCH = ETM4_REGISTERS,
    ETE_REGISTERS,
};

/* The trace ID is in the low bits of TRACEIDR, and of an AUX_OUTPUT_HW_ID record's word. */
enum { ETM_TRACE_ID_MASK = 0x7f };

/* In an AUX record's flags: the data is one CPU's own, as TRBE writes it, and not in frames. */
enum { AUX_FLAG_CORESIGHT_RAW = 0x100 };

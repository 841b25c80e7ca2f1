/* The numbers of perf.data that <linux/perf_event.h> lacks, or lacks on older systems. */
#pragma once

#include "base/types.h"

#include <linux/perf_event.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2", as a little-endian word */
#define OLD_FILE_MAGIC "PERFFILE"
/* Starts a section between the attrs and the records, where other readers do not look. A bitmap and
 * a feature table follow, as at the end of a finished file. */
#define EARLY_FEATURES_MAGIC "PERCHFT1"

enum {
    PIPE_HEADER_SIZE = 16,
    FEATURELESS_HEADER_SIZE = 72,
    FILE_HEADER_SIZE = 104,
    SECTION_SIZE = 16, /* an offset and a size */
    RECORD_HEADER_SIZE = 8,
    RECORD_MAX_SIZE = 65535,
    AUXTRACE_RECORD_SIZE = 48,
    RECORDED_COMM_SIZE = 16,
    LONGEST_ARGUMENTS = 4096,
    LARGEST_STACK_COPY = 65528,
    SMALLEST_PAGE = 4096,
    LONGEST_TICK = 10 * NS_PER_MS,
};

enum {
    RECORD_AUX_OUTPUT_HW_ID = 21,
    RECORD_CALLCHAIN_DEFERRED,
    /* From here on, records are written by the tool and have no trailer. */
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE,
    RECORD_TRACING_DATA,
    RECORD_BUILD_ID,
    RECORD_FINISHED_ROUND,
    RECORD_ID_INDEX,
    RECORD_AUXTRACE_INFO,
    RECORD_AUXTRACE,
    RECORD_AUXTRACE_ERROR,
    RECORD_THREAD_MAP,
    RECORD_CPU_MAP,
    RECORD_STAT_CONFIG,
    RECORD_STAT,
    RECORD_STAT_ROUND,
    RECORD_EVENT_UPDATE,
    RECORD_TIME_CONV,
    RECORD_FEATURE,
    RECORD_COMPRESSED,
    RECORD_FINISHED_INIT,
    RECORD_COMPRESSED2,
    RECORD_BPF_METADATA,
    RECORD_SCHEDSTAT_CPU,
    RECORD_SCHEDSTAT_DOMAIN,
    RECORD_TYPE_COUNT,
    RECORD_SIMPLEPERF_TRACING_DATA = 32775,
};

typedef enum { EVENT_UPDATE_UNIT, EVENT_UPDATE_SCALE, EVENT_UPDATE_NAME } EventUpdate;

typedef enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_OS_RELEASE,
    FEATURE_VERSION,
    FEATURE_ARCH,
    FEATURE_CPU_COUNT,
    FEATURE_CPU_DESCRIPTION,
    FEATURE_CPU_ID,
    FEATURE_TOTAL_MEMORY,
    FEATURE_COMMAND_LINE,
    FEATURE_EVENT_DESC,
    FEATURE_CPU_TOPOLOGY,
    FEATURE_NUMA_TOPOLOGY,
    FEATURE_BRANCH_STACK,
    FEATURE_PMU_MAPPINGS,
    FEATURE_GROUP_DESC,
    FEATURE_AUXTRACE,
    FEATURE_STAT,
    FEATURE_CACHE,
    FEATURE_SAMPLE_TIME,
    FEATURE_MEMORY_TOPOLOGY,
    FEATURE_CLOCK_RESOLUTION,
    FEATURE_DIRECTORY,
    FEATURE_BPF_PROGRAMS,
    FEATURE_BPF_BTF,
    FEATURE_COMPRESSED,
    FEATURE_CPU_PMU_CAPS,
    FEATURE_CLOCK_DATA,
    FEATURE_HYBRID_TOPOLOGY,
    FEATURE_PMU_CAPS,
    FEATURE_CPU_DOMAINS,
    FEATURE_ELF_MACHINE,
    FEATURE_CACHE_LINE_SIZE,
    FEATURE_COUNT = 256,
} Feature;

#define MISC_BUILD_ID_HAS_SIZE BIT(15)
/* On a LOST_SAMPLES record that counts the samples that a filter left out. */
#define MISC_FILTERED_SAMPLES BIT(15)
/* perch's flag on a LOST record that counts side-band records (mmap, comm, fork), not samples. */
#define MISC_LOST_SIDE_BAND BIT(13)
/* perch's flag on a LOST record that counts nothing: see record_decode_rate_divisor. */
#define MISC_RATE_DIVISOR BIT(12)
/* perch's flag on a COMM record that renames nothing, and has a command line after the name. */
#define MISC_COMM_ARGUMENTS BIT(12)
/* perch's flag, in the flags of an MMAP2 record, for a file that holds a JIT's code. */
#define MAPPING_OF_JIT_CODE BIT(30)
/* Why a stack is truncated. A sample that perch unwound while recording has this in three bits of
 * `misc`. */
typedef enum {
    CUT_NONE,
    CUT_BY_COPY_SIZE,
    CUT_BY_OVERLOAD, /* the copy was shortened, so that no sample would be lost */
    CUT_UNCOPIED,    /* the kernel could not read the stack */
    CUT_WITHOUT_RULES,
    CUT_WITHOUT_FILE,
    CUT_BY_BAD_STEP, /* unwinding reached an address that is not a caller */
    CUT_BY_DEPTH,
    CUT_COUNT,
} CutReason;
enum { MISC_CUT_SHIFT = 9, MISC_CUT_MASK = 7 << MISC_CUT_SHIFT };

#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define ANONYMOUS_GROUP "{anon_group}"
#define KERNEL_NAME "[kernel.kallsyms]"

#define VDSO_NAME "[vdso]"
#define DELETED_SUFFIX " (deleted)"
/* Events whose periods are the nanoseconds that a thread was blocked, or was on a run queue. */
#define SLEEP_EVENT_NAME "offcpu-time"
#define QUEUE_EVENT_NAME "runqueue-time"

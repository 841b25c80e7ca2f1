/* perf_event_attr, whatever its size or byte order in a file. */
#pragma once

#include "base/cursor.h"
#include "perfdata/abi.h"

/* The kernel's bit-fields as masks, since C lays bit-fields out differently on each machine. */
#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_PINNED BIT(2)
#define ATTR_EXCLUSIVE BIT(3)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_EXCLUDE_IDLE BIT(7)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_INHERIT_STAT BIT(11)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_PRECISE (UINT64_C(3) << ATTR_PRECISE_SHIFT)
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_EXCLUDE_CALLCHAIN_KERNEL BIT(21)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)
#define ATTR_NAMESPACES BIT(28)
#define ATTR_KSYMBOL BIT(29)
#define ATTR_AUX_OUTPUT BIT(31)
#define ATTR_CGROUP BIT(32)
#define ATTR_TEXT_POKE BIT(33)
#define ATTR_BUILD_ID BIT(34)
#define ATTR_DEFER_CALLCHAIN BIT(38)
#define ATTR_DEFER_OUTPUT BIT(39)

#define ATTR_EXCLUDE_LEVELS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)

typedef struct {
    u32 type;
    u32 size;
    u64 config;
    u64 period; /* the frequency, with ATTR_FREQ */
    u64 sample_type;
    u64 read_format;
    u64 flags;
    u32 wakeup;
    u32 bp_type;
    u64 config1;
    u64 config2;
    u64 branch_sample_type;
    u64 sample_regs_user;
    u32 sample_stack_user;
    i32 clockid;
    u64 sample_regs_intr;
    u32 aux_watermark;
    u16 sample_max_stack;
    u16 reserved;
    u32 aux_sample_size;
    u32 aux_action;
    u64 sig_data;
    u64 config3;
    u64 config4;
} Attr;

/* Reads an attr that fills `cursor`. Fields beyond its end are zero. */
Attr attr_decode(Cursor cursor);
/* Converts an attr to this machine's layout, with the smallest `size` that holds it. */
Attr attr_encode(const Attr *attr);

static inline unsigned attr_precision(const Attr *attr)
{
    return attr->flags >> ATTR_PRECISE_SHIFT & 3;
}

/* An event that is there only to carry mmap and other records. */
static inline bool attr_is_dummy(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

static inline bool attr_is_clock(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static inline bool attr_takes_every_hit(const Attr *attr)
{
    return attr->period == 1 && !(attr->flags & ATTR_FREQ) && !attr_is_clock(attr);
}

/* Switches and migrations, which happen only in the kernel. */
static inline bool attr_is_of_scheduler(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                                attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* A generic hardware or cache event, which has the same number on every processor. */
static inline bool attr_is_generic(const Attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* Whether samples hold the registers and stack bytes to unwind from. An event that wants no call
 * chain may copy the stack for the data in it. */
static inline bool attr_copies_stacks(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_REGS_USER &&
           attr->sample_type & PERF_SAMPLE_STACK_USER &&
           (attr->sample_type & PERF_SAMPLE_CALLCHAIN ||
            !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL));
}

/* Whether the recorder is to unwind those copies as they arrive. */
static inline bool attr_is_to_be_unwound(const Attr *attr)
{
    return attr_copies_stacks(attr) && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
}

/* Whether perch unwound the copies while recording. Their size stays in the attr, unused. */
static inline bool attr_was_unwound(const Attr *attr)
{
    return attr->sample_stack_user && !(attr->sample_type & PERF_SAMPLE_STACK_USER);
}

/* Whether inject did so afterwards. The mask of their registers then stays too. */
static inline bool attr_was_converted(const Attr *attr)
{
    return attr_was_unwound(attr) && attr->sample_regs_user &&
           !(attr->sample_type & PERF_SAMPLE_REGS_USER);
}

static inline bool attr_has_stacks(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_CALLCHAIN || attr_copies_stacks(attr);
}

/* Whether the branch stack is a call stack, as with --call-graph lbr. */
static inline bool attr_has_branch_calls(const Attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* The memory that a sample touched. */
#pragma once

#include "perfdata/data_source.h"
#include "perfdata/event.h"
#include "symbols/binary.h"
#include "symbols/instructions/certainty.h"

enum { CACHE_LINE_SIZE = 64 };

/* Has no padding, so that it can be hashed. What is not known is zero. */
typedef struct {
    u64 address, physical_address, page_size;
    u64 source;        /* see perfdata/data_source.h */
    u64 shared_place;  /* the place in the shared mapping of `binary`; equal in every process */
    u64 code_offset;   /* in `code`, the binary that may have a variable at the address */
    u64 stack;         /* the start of the stack-like mapping that has the address, if any */
    u64 sampled_stack; /* the same, for the thread's stack pointer */
    u32 binary, code;
    u16 instruction_latency;
    u8 certainty, size, cpu_mode;
    bool is_shared; /* with other processes */
    bool is_written_back;
    u8 unused;
} Access;

/* An access, with the name of what it touched. */
typedef struct {
    const Access *access;
    const Binary *object;
    const Symbol *variable; /* NULL: none */
    u64 variable_offset;
    const char *name;       /* "slots[].count", "[heap]" */
    const char *exact_name; /* "slots[3].count" */
} NamedAccess;

static inline bool access_has_address(const Access *access)
{
    return access->certainty <= ADDRESS_ESTIMATED;
}

static inline bool access_changes_memory(const Access *access)
{
    return access->source & (SOURCE_WRITES | SOURCE_LOCKS) || access->is_written_back;
}

/* Whether perch works out the event's data addresses, from its samples' registers. */
static inline bool event_is_estimated(const Event *event)
{
    return attr_is_clock(&event->attr) && event->attr.sample_type & PERF_SAMPLE_REGS_USER;
}

/* The event's name when only loads, or only stores, are to be estimated. Readers filter by it. */
#define ESTIMATED_LOADS "estimated-loads"
#define ESTIMATED_STORES "estimated-stores"

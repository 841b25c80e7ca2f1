/* Converts one part of a batch on one thread: unwinds its stacks, and passes its context switches
 * to the wait tracker. Several work at once, while the model stands still. */
#pragma once

#include "perfdata/header.h"
#include "record/attrs/sample_parts.h"
#include "record/binaries/held_binaries.h"
#include "record/off_cpu/kernel_names.h"
#include "record/off_cpu/wait_tracker.h"
#include "record/rings/stack_tops.h"
#include "unwind/stack_reader.h"

/* What the unwinders of one file share. */
typedef struct {
    const Header *raw;       /* the events as the kernel has them */
    const GPtrArray *stored; /* the events as the file has them */
    StackTops *tops;
    WaitTracker *waits;        /* NULL without --off-cpu; shared by all the files */
    KernelNames *kernel_names; /* likewise */
    i32 clock;
} UnwinderOptions;

/* Otherwise the part itself is what is to be written. */
static inline bool unwinder_rewrites(const UnwinderOptions *options)
{
    return options->waits || events_need_unwinding(options->raw->events);
}

typedef struct {
    SampleOutput out;
    GArray *hits; /* Frame: for held_binaries_mark_hit */
} UnwoundPart;

typedef struct PartUnwinder PartUnwinder;

/* It borrows all three. No other thread may use `stacks` while it runs. */
PartUnwinder *part_unwinder_new(const UnwinderOptions *options, StackReader *stacks,
                                const HeldBinaries *binaries);
void part_unwinder_free(PartUnwinder *unwinder);

/* Appends to `result`. */
void part_unwinder_run(PartUnwinder *unwinder, Bytes records, UnwoundPart *result);

/* Asks /proc about the sleeping threads whose switches told too little. */
void part_unwinder_inspect_sleepers(PartUnwinder *unwinder, UnwoundPart *result);

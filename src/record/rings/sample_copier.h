/* Copies records out of a ring buffer of samples, without the parts of stacks that are not needed.
 * Several threads may use one copier, each for ring buffers of its own. */
#pragma once

#include "arch/arch.h"
#include "kernel/counters.h"
#include "kernel/ring.h"
#include "perfdata/header.h"
#include "record/filter/sample_filter.h"
#include "record/rings/stack_tops.h"

typedef struct {
    const Header *header; /* the events by their ids, as the kernel has them */
    const Counters *counters;
    const Arch *arch; /* NULL unless stack copies are to be unwound, and so may be trimmed */
    const StackTops *tops;
    const Event *switches; /* the WAIT_FOR_CPU event; or NULL */
    SampleFilter *filter;  /* or NULL */
} SampleCopier;

/* How far behind the consumer is, and what is to be done about it. */
typedef struct {
    double load;      /* as record_queue_load */
    u32 rate_divisor; /* see RateControl */
} Pressure;

/* What went wrong in the ring buffers that were drained. */
typedef struct {
    bool was_half_full;
    u64 switches_lost_until; /* 0 if none were lost */
} DrainTrouble;

void sample_copier_drain(const SampleCopier *copier, Ring *ring, Pressure pressure, GByteArray *out,
                         DrainTrouble *trouble);

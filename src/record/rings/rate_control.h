/*
 * Divides the sampling rate while the recorder is behind, so that no sample need be lost. Each
 * sample's period grows to match. It works for whole CPUs only: the kernel does not pass a new rate
 * on to the events that threads have inherited.
 */
#pragma once

#include "kernel/ring.h"
#include "kernel/target/measurement.h"

/* From this load of the queue on, stack copies are shortened. The rate is at its lowest by then. */
#define SHORTENING_LOAD 0.5

typedef struct {
    u32 divisor, most_divisor; /* powers of two; both are 1 if the rate is to stay */
    u64 changed_at;
    u64 needed_at; /* when the divisor was last needed */
    bool was_ring_behind;
} RateControl;

RateControl rate_control_for(const Measurement *measurement, bool is_allowed);

/* Call it for each round. `is_ring_behind` if a ring buffer was half full. */
void rate_control_update(RateControl *control, double load, bool is_ring_behind, u64 now);

/* Sets the rate of the events that write to this ring buffer. */
void rate_set(const Counters *counters, Ring *ring, u32 divisor);

/* Amends a sample that was taken at a lowered rate, if the kernel gave it the usual period. */
void rate_correct_period(const Attr *attr, u32 divisor, u8 *sample);

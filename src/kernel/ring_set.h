/* A measurement's ring buffers: one of each kind in use, for each CPU or else for each thread. */
#pragma once

#include "kernel/counters.h"
#include "kernel/ring.h"
#include "perfdata/header.h"

typedef struct {
    size_t samples, side_band;
    size_t least_samples;  /* the size to fall back to, if `samples` cannot be locked */
    size_t aux, least_aux; /* the same for AUX areas */
    bool overwrites_aux;
    bool has_stack_copies;
    bool wakes_on_side_band, samples_are_urgent; /* wake the reader for each record */
} RingSizes;

/* How many bytes of ring buffers this user may lock, if no others are in use. */
u64 rings_allowance(void);

/* Returns the Rings, with each descriptor's output redirected to its own. `sizes` is set to the
 * sizes that could be locked. */
GArray *rings_open(const Counters *counters, RingSizes *sizes, GError **error);

/* Moves the RING_SAMPLES of these CPUs, an ascending array of int, to a new array. */
GArray *rings_take_samples(GArray *rings, const GArray *cpus);

/* Initialises a header with copies of the open events, to find each record's event by its id. */
void rings_header_init(Header *header, const GPtrArray *specs);

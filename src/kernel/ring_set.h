/* The rings of a recording: one of each kind in use, for each CPU, or else for each thread. */
#pragma once

#include "kernel/counters.h"
#include "kernel/ring.h"
#include "perfdata/header.h"

typedef struct {
    size_t samples, side_band;
    size_t least_samples;  /* how far that may shrink, if so much cannot be locked */
    bool has_stack_copies; /* of the stack */
    bool wakes_on_side_band, samples_are_urgent; /* each of their records wakes the reader */
} RingSizes;

/* How many bytes of rings this user may have in all, if no others are in use. */
u64 rings_allowance(void);

/* Returns Rings, with every descriptor sent to its own. `sizes` become what was had. */
GArray *rings_open(const Counters *counters, RingSizes *sizes, GError **error);

void rings_drain(const GArray *rings, RingKind kind, GByteArray *out);

/* Initialises a header with copies of the open events, to find each record's event by its id. */
void rings_header_init(Header *header, const GPtrArray *specs);

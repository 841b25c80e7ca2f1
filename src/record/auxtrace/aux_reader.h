/* Copies a hardware trace from the AUX areas to the queue: all of it, or else snapshots. */
#pragma once

#include "kernel/ring.h"
#include "kernel/target/measurement.h"
#include "record/auxtrace/trace_kind.h"

typedef struct {
    const TraceKind *kind; /* NULL if nothing is traced */
    const EventSpec *spec;
    const Measurement *measurement;
    const AuxOptions *options;
    GPtrArray *areas;      /* what is known of each AUX area, by its index */
    GByteArray *copy;      /* reused */
    GByteArray *trace_ids; /* the AUX_OUTPUT_HW_ID records, which the kernel writes only once */
    bool is_in_snapshot;
    u64 snapshots, samples;
} AuxReader;

void aux_reader_init(AuxReader *reader, const GPtrArray *specs, const Measurement *measurement,
                     const AuxOptions *options);
void aux_reader_clear(AuxReader *reader);

/* Appends a RING_TRACED's records, and then its trace. With snapshots, that is only between the two
 * calls below. */
void aux_reader_drain(AuxReader *reader, Ring *ring, GByteArray *out);

/* The hardware is stopped in between, as only then does the kernel say how far it has written. */
void aux_reader_begin_snapshot(AuxReader *reader);
void aux_reader_end_snapshot(AuxReader *reader);

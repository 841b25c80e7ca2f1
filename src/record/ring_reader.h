/* The ring reader: copies records from the kernel's ring buffers to the queue, and counts
 * losses. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"
#include "perfdata/header.h"
#include "record/attrs/sampling.h"
#include "record/binaries/root_dirs.h"
#include "record/record_queue.h"
#include "record/side_band/kernel_code.h"
#include "record/side_band/loss_recovery.h"
#include "record/side_band/target_processes.h"
#include "record/stack_tops.h"
#include "unwind/arch/arch.h"

typedef struct {
    const Measurement *measurement;
    const GPtrArray *specs;
    EventSpec *tracking_event;
    Header header;    /* the events by their ids, as the kernel has them */
    const Arch *arch; /* NULL unless stack copies are to be unwound, and so may be trimmed */
    StackTops tops;
    GArray *rings;
    u64 deferral;              /* how long to leave the side-band ring buffers unpolled */
    Containers *containers;    /* NULL without `wakes_on_side_band` */
    _Atomic u64 fresh_file_at; /* see HeldBinariesOptions */
    TargetProcesses *targets;
    LossRecovery *recovery;
    KernelCode *kernel_code;         /* NULL unless the kernel is sampled */
    const EventDescriptor *switches; /* a descriptor of the WAIT_FOR_CPU event; or NULL */
    bool records_switches, is_losing_switches;
    u64 loss_ended_at;          /* 0 once the threads have been noted again */
    GByteArray *notes;          /* records of perch's own, for the next round */
    GByteArray *side_band_copy; /* if set, side-band records are copied here too */
    GArray *written_lost;       /* u64 by event: the lost samples that are already reported */
    u64 lost_samples, lost_side_band;
    u64 traced_samples;
    bool has_fallen_behind, is_realtime;
    /* All samples stay in overwritten ring buffers, so side-band records can be held back too. */
    bool buffers_side_band;
    u64 bytes_until_peek; /* side-band bytes until the next peek at those samples */
} RingReader;

typedef struct {
    const SamplingOptions *sampling;
    u64 ring_size;           /* 0: a size that suits the events */
    bool wakes_on_side_band; /* read each new mapping at once */
} RingReaderOptions;

/* Attaches the measurement, maps the ring buffers and starts the tracking event. Close the reader
 * even if this fails. */
bool ring_reader_open(RingReader *reader, Measurement *measurement, GPtrArray *specs,
                      RingReaderOptions options, GError **error);
void ring_reader_close(RingReader *reader);

/* Drains only the side-band ring buffers. Returns the number of bytes. */
size_t ring_reader_drain_side_band(RingReader *reader, GByteArray *out);
/* Queues one round, from all but the overwritten ring buffers. False once the consumer has
 * stopped. */
bool ring_reader_drain(RingReader *reader, RecordQueue *queue);
/* The longest that the next round may wait. */
u64 ring_reader_interval(const RingReader *reader);

/* The last round of a file: also drains the overwritten ring buffers, and adds records of the
 * losses since the previous call. */
void ring_reader_drain_all(RingReader *reader, RecordQueue *queue);

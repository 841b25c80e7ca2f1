/* The kernel's side of a recording: it draws records from the rings, and counts what is lost. */
#pragma once

#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"
#include "perfdata/header.h"
#include "record/attrs/sampling.h"
#include "record/binaries/containers.h"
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
    StackTops *tops;
    GArray *rings;
    u64 deferral;               /* how long the side rings are not to be polled for */
    Containers *containers;     /* NULL unless it is prompt */
    _Atomic u64 *fresh_file_at; /* see HeldBinariesOptions */
    TargetProcesses *targets;
    LossRecovery *recovery;
    KernelCode *kernel_code;    /* NULL unless the kernel is sampled */
    const Descriptor *switches; /* one of the event that waits are made from, if there is one */
    bool records_switches, is_losing_switches;
    u64 loss_ended_at;          /* 0 once the threads have been noted anew */
    GByteArray *notes;          /* for the refinery, to go with the next round */
    GByteArray *side_band_copy; /* if set, side records are copied to it too */
    GArray *written_lost; /* u64, for each event: the samples that earlier files were told of */
    u64 lost_samples, lost_side_records;
    u64 traced_samples;
    bool has_fallen_behind, is_realtime;
    bool buffers_side_band; /* every sample waits in an overwritten ring, so side records may wait
                               too */
    u64 bytes_until_peek; /* how many more bytes of those it takes to note the rings' samples again
                           */
} RingReader;

typedef struct {
    const SamplingOptions *sampling;
    u64 ring_size;           /* 0: one that suits the events */
    bool wakes_on_side_band; /* a new mapping is heard of at once */
} RingReaderOptions;

/* Attaches the watch, maps the rings and starts the tracker. Close it, even if this fails. */
bool ring_reader_open(RingReader *reader, Measurement *measurement, GPtrArray *specs,
                      RingReaderOptions options, GError **error);
void ring_reader_close(RingReader *reader);

/* Returns how many bytes there were. */
size_t ring_reader_drain_side_band(RingReader *reader, GByteArray *out);
/* One round, of all but the overwritten rings. False once writing has failed. */
bool ring_reader_drain(RingReader *reader, RecordQueue *queue);
/* The longest that the next round may wait. */
u64 ring_reader_interval(const RingReader *reader);

/* What ends a file: the overwritten rings too, and records of what was lost since the last time. */
void ring_reader_drain_all(RingReader *reader, RecordQueue *queue);

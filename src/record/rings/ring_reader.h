/* The ring reader: copies records from the kernel's ring buffers to the queue in rounds, and counts
 * losses. On a large machine it leaves the samples to a reader for each group of CPUs. */
#pragma once

#include "kernel/priority.h"
#include "kernel/ring_set.h"
#include "kernel/target/measurement.h"
#include "perfdata/header.h"
#include "record/attrs/sampling.h"
#include "record/auxtrace/aux_reader.h"
#include "record/binaries/root_dirs.h"
#include "record/rings/rate_control.h"
#include "record/rings/reader_set.h"
#include "record/rings/thread_counts.h"
#include "record/side_band/cgroup_names.h"
#include "record/side_band/kernel_code.h"
#include "record/side_band/loss_recovery.h"
#include "record/side_band/target_processes.h"

typedef struct {
    const Measurement *measurement;
    const GPtrArray *specs;
    EventSpec *tracking_event;
    Header header; /* the events by their ids, as the kernel has them */
    SampleCopier copier;
    StackTops tops;
    GArray *rings; /* all but the groups' */
    ReaderSet groups;
    DrainTrouble trouble; /* in the last round */
    RateControl rate;
    u32 written_rate_divisor;  /* the last that the current file was told of */
    u64 deferral;              /* how long to leave the side-band ring buffers unpolled */
    Containers *containers;    /* NULL without `wakes_on_side_band` */
    _Atomic u64 fresh_file_at; /* see HeldBinariesOptions */
    TargetProcesses *targets;
    LossRecovery *recovery;
    KernelCode *kernel_code;         /* NULL unless the kernel is sampled */
    CgroupNames *cgroups;            /* NULL unless cgroups are sampled and synthesized */
    ThreadCounts *thread_counts;     /* NULL without --stat */
    unsigned unsynthesized;          /* SYNTH_ bits */
    const EventDescriptor *switches; /* a descriptor of the WAIT_FOR_CPU event; or NULL */
    bool records_switches;
    u64 loss_ended_at;          /* 0 once the threads have been noted again */
    GByteArray *notes;          /* records of perch's own, for the next round */
    GByteArray *side_band_copy; /* if set, side-band records are copied here too */
    GArray *written_lost;       /* u64 by event: the lost samples that are already reported */
    u64 lost_samples, lost_side_band;
    AuxReader aux;
    ReaderPriority priority;
    /* All samples stay in overwritten ring buffers, so side-band records can be held back too. */
    bool buffers_side_band;
    bool drains_overwritten; /* in every round, for a live view */
    u64 bytes_until_peek;    /* side-band bytes until the next peek at those samples */
} RingReader;

typedef struct {
    const SamplingOptions *sampling;
    Grouping grouping;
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
 * stopped, or every event has had its `nr` samples. */
bool ring_reader_drain(RingReader *reader, RecordQueue *queue);
/* The same, with a snapshot of the hardware trace. */
void ring_reader_take_snapshot(RingReader *reader, RecordQueue *queue);
/* The longest that the next round may wait. */
u64 ring_reader_interval(const RingReader *reader);

/* The last round of a file: also drains the overwritten ring buffers, and adds records of the
 * losses since the previous call. */
void ring_reader_drain_all(RingReader *reader, RecordQueue *queue);

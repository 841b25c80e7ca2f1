/*
 * A thread that drains the samples of one group of CPUs whenever their ring buffers fill, and holds
 * them until the ring reader collects them for a round.
 */
#pragma once

#include "record/record_queue.h"
#include "record/rings/cpu_groups.h"
#include "record/rings/sample_copier.h"

typedef struct GroupReader GroupReader;

typedef struct {
    const SampleCopier *copier;
    u64 most_held;       /* with this many bytes, it leaves the rest in the ring buffers */
    int round_wanted;    /* an eventfd, written when there is enough for a round */
    bool is_urgent;      /* any record is enough */
    bool starts_behind;  /* take a real-time priority at once */
    bool needs_affinity; /* fail if the thread cannot run on the group's affinity */
} GroupReaderOptions;

/* Takes the Rings that hold the group's samples out of `rings`. */
GroupReader *group_reader_new(const CpuGroup *group, GArray *rings,
                              const GroupReaderOptions *options, GError **error);
void group_reader_free(GroupReader *reader);

/* Asks for all that the kernel has written so far, and returns at once. */
void group_reader_request(GroupReader *reader, Pressure pressure);
/* Waits for that, and adds to `trouble`. The part is the caller's until the next request. */
RecordPart *group_reader_await(GroupReader *reader, DrainTrouble *trouble);

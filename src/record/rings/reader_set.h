/* The readers of all the groups of CPUs, and the collecting of their samples into rounds. */
#pragma once

#include "record/rings/group_reader.h"

/* Starts zeroed, which is a set with no readers. */
typedef struct {
    GroupReader **readers;
    RecordPart **parts; /* what each gave for this round */
    unsigned count;
    int round_wanted; /* see GroupReaderOptions; open only if there are readers */
} ReaderSet;

/* Starts a reader for each CpuGroup. Sets the `most_held` and `round_wanted` of `options` itself.
 * Close the set even if this fails. */
bool reader_set_open(ReaderSet *set, const GArray *groups, GArray *rings,
                     GroupReaderOptions options, GError **error);
void reader_set_close(ReaderSet *set);

/* Has every reader drain its ring buffers now, all at once, and fills `parts`. */
void reader_set_collect(ReaderSet *set, Pressure pressure, DrainTrouble *trouble);

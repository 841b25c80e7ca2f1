/* Finds a decoded sample's context and stack, and counts it. */
#pragma once

#include "profile/collect/tally_writer.h"

/* Counts the worker's current sample, if the filter admits it. */
void tally_writer_count(TallyWriter *writer, Worker *worker);

/* Gives the current sample's tally one more fingerprint, which must be new. */
RecentTally *tally_writer_remember(TallyWriter *writer, Worker *worker, Fingerprint fingerprint);

/* Samples from before a thread was named belong with its others. */
static inline const char *worker_counted_comm(const Worker *worker)
{
    return worker->stacks.thread.comm ?: worker->stacks.thread.first_comm;
}

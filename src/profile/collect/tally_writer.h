/* One worker's part of a TallyTable. */
#pragma once

#include "base/fingerprint.h"
#include "profile/collect/profile.h"

/* What the workers share. */
typedef struct {
    const ProfileQuery *query;
    FrameTree tree;
    SharedTable contexts, tallies;
    const Field **plain_keys; /* one for each of a context's values */
    u16 plain_key_count;
} SharedTallies;

/* What a worker has counted of a tally, but not yet added to it. So workers write to a shared tally
 * only now and then, however hot it is. */
typedef struct {
    Tally *tally;
    u64 samples, period, first;
    double squares;
} RecentTally;

typedef struct {
    SharedTallies *shared;
    Arena arena;
    FrameTreeWriter tree;
    GArray *added;      /* KeyedPointer: the tallies that this worker was first to meet */
    GArray *hits;       /* NULL unless the query wants them */
    SampleContext *key; /* a context being made, with room for raw data after it */
    Frame *frames;
    InternTable *recent; /* RecentTally, by a Fingerprint of what decides the tally */
    u32 debt;            /* for repeated_samples.c */
} TallyWriter;

/* For `reads_ahead`, see tally_table_init. */
TallyWriter *tally_writer_new(SharedTallies *shared, const Catalog *reads_ahead);
void tally_writer_free(TallyWriter *writer);

/* Adds the recent sums to their tallies. */
void tally_writer_flush(const TallyWriter *writer);

/* Returns the shared copy of the writer's `key`, with `raw` after it. */
const SampleContext *tally_writer_intern_context(TallyWriter *writer, Bytes raw);

/* NULL for a new fingerprint. */
ALWAYS_INLINE RecentTally *tally_writer_recent(const TallyWriter *writer,
                                               const Fingerprint *fingerprint)
{
    return intern_find_hashed(writer->recent, fingerprint->low64, fingerprint, sizeof *fingerprint);
}

/* These return sums that last until the next call. The first is for a new fingerprint. */
RecentTally *tally_writer_add_recent(TallyWriter *writer, Fingerprint fingerprint,
                                     const SampleContext *context, Frame own, const Stack *stack);
RecentTally *tally_writer_find_recent(TallyWriter *writer, const SampleContext *context, Frame own,
                                      const Stack *stack);

ALWAYS_INLINE void recent_tally_add(RecentTally *recent, Weight weight, double squares,
                                    u64 position)
{
    recent->samples += weight.samples;
    recent->period += weight.period;
    recent->squares += squares;
    recent->first = MIN(recent->first, position);
}

ALWAYS_INLINE void tally_writer_add_sample(const TallyWriter *writer, RecentTally *recent,
                                           u64 period, u64 time, u64 position)
{
    recent_tally_add(recent, (Weight){.samples = 1, .period = period},
                     (double)period * (double)period, position);
    if (writer->hits)
        ARRAY_ADD(Hit, writer->hits, .time = time, .period = period, .tally = recent->tally);
}

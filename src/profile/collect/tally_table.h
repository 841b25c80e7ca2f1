/* The per-sample work of a profile: decode, hash and add. All the workers share one TallyTable. */
#pragma once

#include "profile/collect/tally_writer.h"

typedef struct {
    SharedTallies shared;
    GPtrArray *writers; /* by worker */
} TallyTable;

/* With `reads_ahead`, workers read each binary of that catalog when they first meet it. */
void tally_table_init(TallyTable *table, const ProfileQuery *query, unsigned workers,
                      const Catalog *reads_ahead);
void tally_table_clear(TallyTable *table);

/* Makes room for more. No worker may be counting. */
void tally_table_fit(TallyTable *table, Pool *pool);

/* Counts the worker's current sample. */
void tally_table_add(TallyTable *table, Worker *worker);
/* Takes and counts each sample of a batch that is in memory. Not for a live model, whose memory is
 * used again. */
void tally_table_add_batch(TallyTable *table, Worker *worker, Batch batch);

/* A tally's own frame, and then those of its stack, innermost first. */
GArray *tally_list_frames(const Tally *tally);
/* Adds `weight` to the tally that is like one of another table, but for its frames and the fixed
 * part of its context. */
void tally_table_add_like(TallyTable *table, const Tally *like, const GArray *frames,
                          const SampleContext *context, const Tally *weight);

/* Returns what was counted, unnamed, in order of first appearance. This clears the table. */
Profile *tally_table_take_profile(TallyTable *table, const Session *session);

/* The per-sample work of a profile: decode, hash and add. All the workers share one TallyTable. */
#pragma once

#include "profile/collect/profile.h"

typedef struct {
    const ProfileQuery *query;
    FrameTree tree;
    SharedTable contexts, tallies;
    GPtrArray *counters;      /* by worker */
    const Field **plain_keys; /* one for each of a context's values */
    u16 plain_key_count;
} TallyTable;

/* With `reads_ahead`, workers read each binary of that catalog when they first meet it. */
void tally_table_init(TallyTable *table, const ProfileQuery *query, unsigned workers,
                      const Catalog *reads_ahead);
void tally_table_clear(TallyTable *table);

/* Counts the worker's current sample. */
void tally_table_add(TallyTable *table, Worker *worker);

/* A tally's own frame, and then those of its stack, innermost first. */
GArray *tally_list_frames(const Tally *tally);
/* Adds `weight` to the tally that is like one of another table, but for its frames and the fixed
 * part of its context. */
void tally_table_add_like(TallyTable *table, const Tally *like, const GArray *frames,
                          const SampleContext *context, const Tally *weight);

/* Returns what was counted, unnamed, in order of first appearance. This clears the table. */
Profile *tally_table_take_profile(TallyTable *table, const Session *session);

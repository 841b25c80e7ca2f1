/* The per-sample work of a profile: decode, hash and add. Each worker has a TallyTable. */
#pragma once

#include "profile/collect/profile.h"

typedef struct {
    const ProfileQuery *query;
    InternTable *tallies;
    GArray *hits; /* NULL unless the query wants them */
    /* The key of the sample being counted, in one buffer: the context, then the frames, then any
     * raw data. Only the part in use is hashed. */
    SampleContext *key;
    Frame *frames;
    const Field **plain_keys; /* one for each of the context's values */
} TallyTable;

void tally_table_init(TallyTable *table, const ProfileQuery *query);
void tally_table_clear(TallyTable *table);

/* Counts the worker's current sample. */
void tally_table_add(TallyTable *table, Worker *worker);
/* Adds all that `other` has counted, and clears `other`. */
void tally_table_merge(TallyTable *table, TallyTable *other);

/* Adds `weight` to the tally whose key is that of `like`, which is from another table, but with the
 * fixed part of `context`. */
void tally_table_add_like(TallyTable *table, const Tally *like, const SampleContext *context,
                          const Tally *weight);

/* Returns what was counted, unnamed, in order of first appearance. The table starts again. */
Profile *tally_table_take_profile(TallyTable *table, const Session *session);

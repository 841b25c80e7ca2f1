/* The per-sample work of a profile: decode, hash and add. Each worker has a Counter. */
#pragma once

#include "engine/worker.h"
#include "profile/collect/profile.h"

typedef struct {
    const ProfileQuery *query;
    InternTable *tallies;
    GArray *hits; /* NULL unless the query wants them */
    /* The key of the sample being counted, in one buffer: the context, then the frames, then any
     * raw data. Only the part in use is hashed. */
    Context *key;
    Frame *frames;
    const Field **plain_keys; /* one for each of the context's values */
} Counter;

void counter_init(Counter *counter, const ProfileQuery *query);
void counter_clear(Counter *counter);

/* Counts the worker's current sample. */
void counter_add(Counter *counter, Worker *worker);
/* Adds all that `other` has counted, and clears `other`. */
void counter_merge(Counter *counter, Counter *other);

/* Adds `weight` to the tally whose key is that of `like`, which is from another table, but with the
 * fixed part of `context`. */
void counter_add_like(Counter *counter, const Tally *like, const Context *context,
                      const Tally *weight);

/* Returns what was counted, unnamed, in order of first appearance. The counter starts again. */
Profile *counter_take_profile(Counter *counter, const Session *session);

/* The per-sample work of a profile: decode, hash and add. Each worker has a Counter. */
#pragma once

#include "engine/worker.h"
#include "profile/collect/profile.h"

typedef struct {
    const ProfileQuery *query;
    InternTable *tallies;
    GArray *hits; /* NULL unless the query wants them */
    struct TallyKey *key;
} Counter;

void counter_init(Counter *counter, const ProfileQuery *query);
void counter_clear(Counter *counter);

/* Counts the sample in the worker's hand. */
void counter_add(Counter *counter, Worker *worker);
/* Adds all that another has counted, and clears that. */
void counter_merge(Counter *counter, Counter *other);

/* Adds to the tally that has the frames of `like`, from another table, in another context. */
void counter_add_like(Counter *counter, const Tally *like, const Context *context,
                      const Tally *weight);

/* Hands over what was counted, unnamed, in order of first appearance. The counter starts again. */
Profile *counter_take_profile(Counter *counter, const Session *session);

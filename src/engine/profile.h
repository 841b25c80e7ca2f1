/*
 * A recording, counted: each distinct sample once, with its weight. Per sample the workers only
 * decode, hash and add. Naming comes afterwards, once for each distinct frame.
 */
#pragma once

#include "engine/session.h"
#include "field/filter.h"

typedef struct {
    Needs needs; /* with NEEDS_BRANCH, each branch of a sample is counted in its place */
    bool with_stacks;
    u64 time_quantum;
    const Filter *filter;
} ProfileQuery;

typedef struct {
    u64 samples, period;
    u64 first; /* the position of the first; it orders tallies whatever the threads did */

    const Context *context;
    Bytes raw;
    /* Numbers of places: the sample's own, then its stack, innermost first, or its branch's target.
     */
    const u32 *places;
    u32 place_count;
} Tally;

typedef struct {
    const Session *session;
    GPtrArray *tallies;
    GArray *places; /* Place */
    InternTable *table;
    Arena arena;
} Profile;

/* Reads the whole recording. Set the catalog's detail first. */
Profile *profile_collect(Session *session, const ProfileQuery *query);
void profile_free(Profile *profile);

static inline const Place *profile_place(const Profile *profile, u32 number)
{
    return &g_array_index(profile->places, Place, number);
}

/* The frames of a tally, in the order of its places. */
const Frame *profile_frames(const Profile *profile, const Tally *tally, size_t *count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

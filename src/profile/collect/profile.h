/*
 * A recording, counted: each distinct sample once, with its weight. Per sample the workers only
 * decode, hash and add. Naming comes afterwards, once for each distinct frame.
 */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"

typedef struct {
    Needs needs; /* with NEEDS_BRANCH, each branch of a sample is counted in its place */
    bool with_stacks, with_hits;
    u64 time_quantum;
    const Filter *filter;
    const Visitor *companion; /* if set, a sequential one that shares the pass */
    bool is_of_accesses;      /* other samples are left out */
    bool weighs_latency;      /* in place of the period, where hardware measured it */
    u64 operations; /* SOURCE_READS or SOURCE_WRITES, for only that kind of access; or 0 */
} ProfileQuery;

typedef struct {
    u64 samples, period;
} Weight;

static inline void weight_add(Weight *sum, Weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

/* The sum of all samples that have the same context and stack. */
typedef struct {
    u64 samples, period;
    u64 first;      /* the position of the first; it orders tallies whatever the threads did */
    double squares; /* the sum of those of the periods, which says how uneven they are */

    const Context *context;
    Bytes raw;
    const Datum *datum;  /* with NEEDS_ACCESS */
    const Frame *frames; /* in the order of the places, of which one may make several */
    u32 frame_count;
    u32 number;
    /* Places: the sample's own, then its stack, innermost first, or its branch's target. */
    const u32 *places;
    u32 place_count;
    u32 broken_at; /* the first of them whose function keeps no frame pointer, if that matters */
    Cut cut;
} Tally;

static inline Weight tally_weight(const Tally *tally)
{
    return (Weight){.samples = tally->samples, .period = tally->period};
}

/* One sample, for what is drawn against time. */
typedef struct {
    u64 time, period;
    const Tally *tally;
} Hit;

typedef struct {
    const Session *session;
    GPtrArray *tallies;
    GArray *places; /* Place */
    GArray *hits;   /* in no order; NULL unless they were asked for */
    InternTable *table;
    Arena arena;
} Profile;

void profile_free(Profile *profile);

static inline const Place *profile_place(const Profile *profile, u32 number)
{
    return &g_array_index(profile->places, Place, number);
}

static inline const Event *profile_event(const Profile *profile, const Tally *tally)
{
    return profile->session->header->events->pdata[tally->context->event];
}

/* From a sample's own place to that of the function which holds all that is inlined there. */
static inline u32 profile_outermost_place(const Profile *profile, u32 own)
{
    const u32 depth = profile_place(profile, own)->location->depth;
    return own + (depth > 1 ? depth : 0);
}

/* The index of the innermost place of its stack. A sample without one is a stack by itself. */
static inline u32 tally_innermost(const Tally *tally)
{
    return tally->place_count > 1;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* A recording, counted: each distinct sample once, with its weight. */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"

typedef struct {
    Needs needs; /* with NEEDS_BRANCH, each branch of a sample is counted in its place */
    bool with_stacks, with_hits;
    u64 time_quantum;
    const Filter *filter;
    const Visitor *also_visit; /* if set, a sequential visitor that shares the pass */
    bool is_of_accesses;       /* other samples are left out */
    bool weighs_latency;       /* in place of the period, where hardware measured it */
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
    u64 first;      /* the first sample's file position, for a stable order */
    double squares; /* the sum of the squared periods, for judging noise */

    const SampleContext *context;
    Bytes raw;
    const NamedAccess *named_access; /* with NEEDS_ACCESS */
    const Frame *frames; /* each becomes one place, or several if it has inlined calls */
    u32 frame_count;
    u32 number;
    /* Places: the sample's own, then its stack, innermost first, or its branch's target. */
    const u32 *places;
    u32 place_count;
    u32 broken_at; /* the first place without a frame pointer, if callers are lost; or 0 */
    CutReason cut;
} Tally;

static inline Weight tally_weight(const Tally *tally)
{
    return (Weight){.samples = tally->samples, .period = tally->period};
}

/* One sample, for views with a time axis. */
typedef struct {
    u64 time, period;
    const Tally *tally;
} Hit;

typedef struct {
    const Session *session;
    GPtrArray *tallies;
    GArray *places; /* Place */
    GArray *hits;   /* unsorted; NULL unless the query asked for them */
    InternTable *table;
    Arena arena;
} Profile;

static inline void profile_free(Profile *profile)
{
    intern_table_free(profile->table);
    g_array_unref(profile->places);
    g_clear_pointer(&profile->hits, g_array_unref);
    arena_clear(&profile->arena);
    g_free(profile);
}

static inline const Place *profile_place(const Profile *profile, u32 number)
{
    return &g_array_index(profile->places, Place, number);
}

static inline const Event *profile_event(const Profile *profile, const Tally *tally)
{
    return profile->session->header->events->pdata[tally->context->event];
}

/* Given a sample's own place, that of the function that contains all the calls inlined there. */
static inline u32 profile_outermost_place(const Profile *profile, u32 own)
{
    const u32 depth = profile_place(profile, own)->location->depth;
    return own + (depth > 1 ? depth : 0);
}

/* The index in `places` where the stack starts. Without a call chain, the sample's own place is the
 * stack. */
static inline u32 tally_innermost(const Tally *tally)
{
    return tally->place_count > 1;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* A recording, counted: each distinct sample once, with its weight. */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"
#include "fields/sleep_context.h"
#include "profile/collect/frame_tree.h"

typedef struct {
    Needs needs; /* with NEEDS_BRANCH, each branch of a sample is counted in its place */
    bool with_stacks, with_hits;
    u64 time_quantum;
    const Filter *filter;
    const Visitor *also_visit; /* if set, a sequential visitor that shares the pass */
    bool is_of_accesses;       /* other samples are left out */
    bool weighs_latency;       /* in place of the period, where hardware measured it */
    u64 operations; /* SOURCE_READS or SOURCE_WRITES, for only that kind of access; or 0 */
    const char *parent, *ignored_callees; /* see stack_patterns.h; either may be NULL */
} ProfileQuery;

typedef struct {
    u64 samples, period;
} Weight;

static inline void weight_add(Weight *sum, Weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

/* A stack with its names: a place, and through `caller` the rest. Stacks share their callers. */
typedef struct {
    u32 place;
    u32 caller; /* always a lower number than the node's */
    u32 depth;  /* 1 for an outermost place */
    u32 end;    /* the nodes that it calls, directly or not, follow it up to this number */
} PlaceNode;

enum { NO_STACK }; /* the number of a node that stands for no place */

/* The sum of all samples that have the same context and stack. */
typedef struct {
    const SampleContext *context;
    FrameNode *frames; /* the stack, or a branch's target; NULL if there is none */
    Frame frame;       /* the sample's own */

    u64 samples, period;
    u64 first;      /* the first sample's file position, for a stable order */
    double squares; /* the sum of the squared periods, for judging noise */

    DistinctFrame *distinct;         /* of `frame` */
    const NamedAccess *named_access; /* with NEEDS_ACCESS */
    const Binary *broken_in; /* where the stack first lacks a frame pointer, if callers are lost */
    u32 number;
    u32 place; /* of `frame` */
    u32 stack; /* the PlaceNode of `frames`. A frame has a place for each of its inlined calls */
    CutReason cut;
} Tally;

static inline Bytes tally_raw(const Tally *tally)
{
    const SampleContext *context = tally->context;
    return bytes_of((const u8 *)context + sample_context_size(context), context->raw_size);
}

static inline Weight tally_weight(const Tally *tally)
{
    return (Weight){.samples = tally->samples, .period = tally->period};
}

/* Latencies are kept times this, so that even a period of 1 can be divided among threads. */
enum { LATENCY_SCALE = 2520 };

/* The tally's part in the elapsed time: its period, divided by the number of running threads. */
static inline u64 tally_latency(const Tally *tally)
{
    const u16 threads = tally->context->parallelism;
    return threads ? (tally->period * LATENCY_SCALE + threads / 2) / threads : 0;
}

/* One sample, for views with a time axis. */
typedef struct {
    u64 time, period;
    const Tally *tally;
} Hit;

typedef struct {
    const Session *session;
    GPtrArray *tallies;
    /* The same tallies by context, and then so that those with the same callers are adjacent. */
    GPtrArray *tallies_by_stack;
    GArray *places; /* Place */
    GArray *nodes;  /* PlaceNode */
    /* By node: the BranchCounts of the branch that starts there. NULL without NEEDS_HISTORY. */
    GArray *branches;
    GArray *hits; /* unsorted; NULL unless the query asked for them */
    bool has_sleep_contexts;
    /* Each is 0 until it is first asked for, and then one more than the answer. */
    _Atomic u8 *owners;       /* by place: see profile_owner */
    _Atomic u8 *activities;   /* by tally: see tally_activity */
    GHashTable *idle_threads; /* a set of ThreadLife; NULL without NEEDS_SLEEP and NEEDS_LIFE */
    Arena arena;
} Profile;

static inline void profile_free(Profile *profile)
{
    g_ptr_array_unref(profile->tallies);
    g_ptr_array_unref(profile->tallies_by_stack);
    g_array_unref(profile->places);
    g_array_unref(profile->nodes);
    g_clear_pointer(&profile->branches, g_array_unref);
    g_clear_pointer(&profile->hits, g_array_unref);
    g_clear_pointer(&profile->idle_threads, g_hash_table_unref);
    g_free(profile->owners);
    g_free(profile->activities);
    arena_clear(&profile->arena);
    g_free(profile);
}

static inline const PlaceNode *profile_node(const Profile *profile, u32 number)
{
    return &g_array_index(profile->nodes, PlaceNode, number);
}

/* Visits the PlaceNodes of a stack, innermost first. */
#define FOR_EACH_IN_STACK(node, profile, stack)                             \
    for (const PlaceNode *node = profile_node(profile, stack); node->depth; \
         node = profile_node(profile, node->caller))

static inline u32 profile_add_node(Profile *profile, u32 place, u32 caller)
{
    const PlaceNode node = {
        .place = place, .caller = caller, .depth = profile_node(profile, caller)->depth + 1};
    return g_array_append_val(profile->nodes, node)->len - 1;
}

static inline const Place *profile_place(const Profile *profile, u32 number)
{
    return &g_array_index(profile->places, Place, number);
}

static inline const Event *profile_event(const Profile *profile, const Tally *tally)
{
    return profile->session->header->events->pdata[tally->context->event];
}

/* NULL unless the tally is of sleeps, and the query had NEEDS_SLEEP. */
static inline const SleepContext *profile_sleep(const Profile *profile, const Tally *tally)
{
    return profile->has_sleep_contexts &&
                   event_wait_kind(profile_event(profile, tally)) == WAIT_ASLEEP
               ? (const SleepContext *)tally_raw(tally).data
               : NULL;
}

static inline u32 sleep_waker_stack(const SleepContext *sleep)
{
    return sleep && sleep->waker_frames ? sleep->waker_frames->place_node : NO_STACK;
}

/* Given a sample's own place, that of the function that contains all the calls inlined there. */
static inline u32 profile_outermost_place(const Profile *profile, u32 own)
{
    const u32 depth = profile_place(profile, own)->location->depth;
    return own + (depth > 1 ? depth : 0);
}

/* The place of a branch's target. For any other tally, the innermost of its stack or its own. */
static inline u32 tally_target(const Profile *profile, const Tally *tally)
{
    return tally->stack ? profile_node(profile, tally->stack)->place : tally->place;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

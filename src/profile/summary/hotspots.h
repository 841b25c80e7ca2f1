/* Groups tallies into the few places that a reader can act on. */
#pragma once

#include "profile/stacks/stack_tree.h"
#include "profile/waits/activity.h"

typedef enum {
    BY_FUNCTION, /* that was running */
    BY_LINE,     /* of the user's own code; and for a wait, by what it waits for */
    BY_COMMAND,  /* the process's command line */
    BY_WAKER,    /* its stack */
} HotspotKey;

typedef struct {
    HotspotKey key;
    Activity activity;
    const Tally *tally; /* the heaviest */
    const Place *place; /* NULL if the tallies have no place, or the key needs none */
    bool is_own;        /* the place is in the user's own code */
    /* With BY_LINE: what that line mostly called, or for a lock who mostly held it. May be NULL. */
    const Place *partner;
    Weight weight;
    u64 on_path;
    u32 thread_count;
    u64 partner_period;
} Hotspot;

typedef struct {
    StackTree *functions;
    const u64 *on_path; /* as in CriticalPath; may be NULL */
} HotspotSource;

/* The functions of a profile, for a HotspotSource. */
StackTree *hotspot_functions_new(const Profile *profile);

/* Returns an array of Hotspot, with the largest period first. */
GArray *hotspots_new(const HotspotSource *source, const GPtrArray *tallies, HotspotKey key);

void hotspots_sort_by_path(GArray *hotspots);

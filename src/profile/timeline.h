/* A table's samples by thread, in time order. */
#pragma once

#include "profile/histogram.h"

typedef struct Lane {
    i32 pid, tid;
    char *name;                 /* the last that it had */
    GArray *hits;               /* at least one */
    const struct Lane *process; /* its main thread if that is there, or else the first */
} Lane;

/* What the profile must have been collected with. */
#define TIMELINE_EXTRAS ((Extras){NEEDS_COMM | NEEDS_PID | NEEDS_TID, .hits = true})

/* Lanes, in order of process and thread. */
GPtrArray *timeline_new(const Profile *profile, const Table *table);

/* A wait has the time of its end. */
static inline u64 hit_start(const Profile *profile, const Hit *hit)
{
    const bool is_wait = event_wait_kind(profile_event(profile, hit->tally));
    return hit->time - (is_wait ? MIN(hit->period, hit->time) : 0);
}

/* From the start of the profile's first sample to its last; zeros if it has none. */
void timeline_extent(const Profile *profile, u64 *first, u64 *last);

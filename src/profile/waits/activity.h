/* What a thread spends its time on, in the terms of someone who asks why a program is slow. */
#pragma once

#include "profile/collect/profile.h"

typedef enum {
    ACTIVITY_RUNNING,
    ACTIVITY_RUNNABLE,
    ACTIVITY_LOCK,
    ACTIVITY_DISK,
    ACTIVITY_NETWORK,
    ACTIVITY_SLEEP,
    ACTIVITY_OTHER,
    /* A wait for another recorded thread to do something, which is then what takes the time. */
    ACTIVITY_DEPENDENT,
    ACTIVITY_COUNT,
} Activity;

/* Time that goes to these is work, or is lost to other work, wherever it is. A sleep is a loss only
 * if something waits for it. */
static inline bool activity_is_busy(Activity activity)
{
    return activity <= ACTIVITY_DISK;
}

/* The profile was collected with NEEDS_SLEEP, stacks and symbols. */
Activity tally_activity(const Profile *profile, const Tally *tally);

/* One word, for machine formats and headings. */
const char *activity_name(Activity activity);
/* As in "it is ...": "waiting for a lock". */
const char *activity_phrase(Activity activity);

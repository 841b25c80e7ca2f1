/* diff's default: how each row's self and inclusive time changed, and which rows explain that. An
 * event that is not a time has counts in its place. */
#pragma once

#include "commands/diff/comparison.h"

/* A row's tier, when the rows are sorted by a later recording. */
enum {
    TIER_START_UP,       /* a frame that every stack of a thread begins with */
    TIER_IDLE,           /* where threads sleep that do nothing else */
    TIER_UNCHANGED,      /* within noise */
    TIER_LIBRARY_CALLER, /* the next, but in the kernel or an installed library */
    TIER_CALLER,         /* it changed only as much as rows that it calls */
    TIER_SLEEP,          /* the next, but a sleep that may only wait for the running that changed */
    TIER_CAUSE,          /* no row that it calls explains its change */
};

/* Adds the Changes to a comparison, and rows for callers, and sorts the rows anew. */
void time_changes_find(Comparison *comparison);

/* The nanoseconds that one unit of the event's period stands for; 0 if that is unknown. For cycles
 * it is an estimate, and the same for all the recordings. */
double time_per_period(const Comparison *comparison, const ComparedEvent *compared);

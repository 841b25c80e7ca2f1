/* The order of the rows in diff's default view: causes first, and then what follows from them. */
#pragma once

#include "commands/diff/comparison.h"

/* A row's tier, when the rows are sorted by a later recording. */
enum {
    TIER_START_UP,         /* a frame that every stack of a thread begins with */
    TIER_UNCHANGED,        /* within noise */
    TIER_RUNNABLE,         /* what changed is a wait for a CPU, or for a thread that had one */
    TIER_DEPENDENT_CALLER, /* on the stack of a dependent wait that changed */
    TIER_LIBRARY_CALLER,   /* the next, but in the kernel or an installed library */
    TIER_CALLER,           /* it changed only as much as rows that it calls */
    TIER_DEPENDENT,        /* the next, but it waits for another thread, which is the real cause */
    TIER_CAUSE,            /* no row that it calls explains its change */
};

/* Sets each row's tier, rank and explained change. `tests` is how many rows were judged. */
void change_ranks_set(const ComparedEvent *compared, size_t recording, size_t tests);

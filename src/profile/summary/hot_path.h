/* The one chain of calls that most of a profile's time goes through. */
#pragma once

#include "profile/stacks/stack_tree.h"

typedef struct {
    const Function *function;
    const Place *place;
    u64 period;  /* of the stacks that come this far */
    bool is_own; /* the function is the user's */
} PathCall;

/* Returns HotCalls, outermost first, without start-up frames or repeats of one function. `tree` has
 * the tallies' profile. */
GArray *hot_path_find(StackTree *tree, const GPtrArray *tallies);

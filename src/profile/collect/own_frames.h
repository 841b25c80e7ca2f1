/* Finds the user's own code in a profile's stacks. Any thread may ask. */
#pragma once

#include "fields/own_code.h"
#include "profile/collect/profile.h"

CodeOwner profile_owner(const Profile *profile, u32 place);

/* The place to charge a stack to: the innermost that is surely the user's, or else in the user's
 * binary, or else the innermost of all. NULL for an empty stack. */
const Place *stack_own_place(const Profile *profile, u32 stack);
/* The same for a tally, which may have no stack. Never NULL. */
const Place *tally_own_place(const Profile *profile, const Tally *tally);

static inline u32 profile_place_number(const Profile *profile, const Place *place)
{
    return (u32)(place - profile_place(profile, 0));
}

/* Of a list of Places, outermost first: how many come before the program's own calls begin. */
guint places_count_startup(const Profile *profile, const GPtrArray *places);
/* The places of a stack, outermost first, from where the program's own calls begin. */
GPtrArray *stack_without_startup(const Profile *profile, u32 stack);

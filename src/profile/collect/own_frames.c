#include "profile/collect/own_frames.h"

CodeOwner profile_owner(const Profile *profile, u32 place)
{
    if (!profile->owners[place])
        profile->owners[place] = (u8)(1 + place_owner(profile_place(profile, place)));
    return profile->owners[place] - 1;
}

const Place *stack_own_place(const Profile *profile, u32 stack)
{
    const Place *innermost = NULL, *in_program = NULL;
    FOR_EACH_IN_STACK(node, profile, stack) {
        const Place *place = profile_place(profile, node->place);
        const CodeOwner owner = profile_owner(profile, node->place);
        if (owner == OWNER_USER)
            return place;
        if (!in_program && owner == OWNER_PROGRAM)
            in_program = place;
        innermost = innermost ?: place;
    }
    return in_program ?: innermost;
}

const Place *tally_own_place(const Profile *profile, const Tally *tally)
{
    if (tally->stack)
        return stack_own_place(profile, tally->stack);
    /* The places of the functions that are inlined there follow the tally's own. */
    const u32 outermost = profile_outermost_place(profile, tally->place);
    for (u32 place = tally->place + 1; place <= outermost; place++)
        if (profile_owner(profile, place) == OWNER_USER)
            return profile_place(profile, place);
    return profile_place(profile, tally->place);
}

guint places_count_startup(const Profile *profile, const GPtrArray *places)
{
    guint after_startup = 0;
    for (guint i = 0; i < places->len; i++) {
        const CodeOwner owner =
            profile_owner(profile, profile_place_number(profile, places->pdata[i]));
        if (owner == OWNER_USER)
            return i;
        if (owner == OWNER_STARTUP && i + 1 < places->len)
            after_startup = i + 1;
    }
    return after_startup;
}

GPtrArray *stack_without_startup(const Profile *profile, u32 stack)
{
    GPtrArray *places = g_ptr_array_new();
    g_ptr_array_set_size(places, (gint)profile_node(profile, stack)->depth);
    FOR_EACH_IN_STACK(node, profile, stack)
        places->pdata[node->depth - 1] = (void *)profile_place(profile, node->place);
    const guint startup = places_count_startup(profile, places);
    return startup ? g_ptr_array_remove_range(places, 0, startup) : places;
}

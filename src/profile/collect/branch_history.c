#include "profile/collect/branch_history.h"

#include "fields/keys/branch_keys.h"

static u32 frames_before_chain(const Tally *tally)
{
    return 1 + 2 * history_length(tally_raw(tally));
}

void branch_history_detach(const Profile *profile)
{
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const FrameNode *chain = tally->frames;
        for (u32 i = frames_before_chain(tally); i--;)
            chain = chain->caller;
        tally->stack = chain ? chain->place_node : NO_STACK;
    }
}

static u32 without_own_frame(const Profile *profile, const Tally *tally)
{
    const DistinctFrame *own = tally->distinct;
    u32 stack = tally->stack;
    for (u32 level = 0; stack && level < own->depth; level++)
        if (profile_node(profile, stack)->place == own->first_place + (own->depth > 1) + level)
            stack = profile_node(profile, stack)->caller;
    return stack;
}

/* A branch's end is one node, in the innermost function that is inlined there. No node is shared,
 * so each has one BranchCounts. */
static void attach(Profile *profile, Tally *tally, GArray *places)
{
    const u32 count = frames_before_chain(tally);
    const FrameNode *node = tally->frames;
    g_array_set_size(places, 0);
    for (u32 i = 0; i < count; i++, node = node->caller)
        ARRAY_ADD(u32, places, node->distinct->first_place + (i && node->distinct->depth > 1));
    tally->stack = without_own_frame(profile, tally);
    for (u32 i = count; i--;) {
        tally->stack = profile_add_node(profile, g_array_index(places, u32, i), tally->stack);
        if (i && i % 2 == 0)
            *ARRAY_SLOT(BranchCounts, profile->branches, tally->stack) =
                *history_branch(tally_raw(tally), i / 2 - 1);
    }
}

void branch_history_attach(Profile *profile)
{
    g_autoptr(GArray) places = ARRAY_OF(u32);
    profile->branches = ARRAY_OF(BranchCounts);
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        attach(profile, tally, places);
}

void branch_history_renumber(Profile *profile, const u32 *numbers, u32 count)
{
    g_autoptr(GArray) old = profile->branches;
    profile->branches = g_array_set_size(ARRAY_OF(BranchCounts), count);
    for (u32 node = 0; node < old->len; node++)
        if (g_array_index(old, BranchCounts, node).taken)
            g_array_index(profile->branches, BranchCounts, numbers[node]) =
                g_array_index(old, BranchCounts, node);
}

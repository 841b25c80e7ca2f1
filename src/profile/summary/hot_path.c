#include "profile/summary/hot_path.h"

#include "profile/collect/own_frames.h"
#include "profile/stacks/flame.h"

/* The path ends where it would keep less than this much of the whole. */
#define LEAST_PERCENT 10.0

static u32 heaviest_child(const Flame *flame, u32 node)
{
    u32 heaviest = 0;
    for (u32 child = flame->nodes[node].first_child; child;
         child = flame->nodes[child].next_sibling)
        if (!heaviest || flame->nodes[child].total.period > flame->nodes[heaviest].total.period)
            heaviest = child;
    return heaviest;
}

static Flame *flame_of(StackTree *tree, const GPtrArray *tallies)
{
    g_autofree u32 *nodes = g_new(u32, tallies->len);
    for (guint i = 0; i < tallies->len; i++)
        nodes[i] = stack_tree_add(tree, tallies->pdata[i]);
    Flame *flame = flame_new(tree);
    for (guint i = 0; i < tallies->len; i++)
        weight_add(&flame->nodes[nodes[i]].own, tally_weight(tallies->pdata[i]));
    flame_lay_out(flame);
    return flame;
}

GArray *hot_path_find(StackTree *tree, const GPtrArray *tallies)
{
    g_autofree Flame *flame = flame_of(tree, tallies);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    GArray *path = ARRAY_OF(PathCall);
    const u64 whole = flame->nodes[ROOT_NODE].total.period;
    for (u32 node = ROOT_NODE, child; (child = heaviest_child(flame, node)); node = child) {
        const u64 period = flame->nodes[child].total.period;
        const Function *function = stack_tree_function(tree, child);
        if (period < flame->nodes[node].own.period || percent_of(period, whole) < LEAST_PERCENT)
            break;
        if (node != ROOT_NODE && function == stack_tree_function(tree, node))
            continue;
        ARRAY_ADD(PathCall, path, .function = function, .period = period,
                  .is_own = profile_owner(tree->profile,
                                          profile_place_number(tree->profile, function->place)) ==
                            OWNER_USER);
        g_ptr_array_add(places, (void *)function->place);
    }
    const guint startup = places_count_startup(tree->profile, places);
    return startup ? g_array_remove_range(path, 0, startup) : path;
}

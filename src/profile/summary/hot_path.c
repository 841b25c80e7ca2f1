#include "profile/summary/hot_path.h"

#include "profile/collect/own_frames.h"
#include "profile/stacks/flame.h"

/* The path ends where it would keep less than this much of the whole. */
#define LEAST_PERCENT 10.0

typedef struct {
    const Profile *profile;
    Flame *flame;
    /* By node. A Function's own place may be a line that is inlined from a library. */
    u32 *places;
} CallGraph;

static CallGraph call_graph_of(StackTree *tree, const GPtrArray *tallies)
{
    g_autofree u32 *leaves = g_new(u32, tallies->len);
    for (guint i = 0; i < tallies->len; i++)
        leaves[i] = stack_tree_add(tree, tallies->pdata[i]);
    const CallGraph graph = {.profile = tree->profile,
                             .flame = flame_new(tree),
                             .places = g_new0(u32, tree->nodes->len)};
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *tally = tallies->pdata[i];
        u32 node = leaves[i];
        weight_add(&graph.flame->nodes[node].own, tally_weight(tally));
        graph.places[node] = tally->place;
        FOR_EACH_IN_STACK(each, tree->profile, tally->stack) {
            graph.places[node] = each->place;
            node = flame_parent(graph.flame, node);
        }
    }
    flame_lay_out(graph.flame);
    return graph;
}

/* Replaces `nodes` with those of their children that are of the heaviest function. Returns its
 * period, or 0 if the nodes' own is larger. */
static u64 descend(const Flame *flame, GArray *nodes)
{
    g_autoptr(InternTable) periods = intern_table_new(sizeof(u64));
    g_autoptr(GArray) children = ARRAY_OF(u32);
    u64 own = 0, most = 0;
    u32 heaviest = 0;
    FOR_EACH(u32, node, nodes) {
        own += flame->nodes[*node].own.period;
        for (u32 child = flame->nodes[*node].first_child; child;
             child = flame->nodes[child].next_sibling) {
            const u32 function = stack_tree_node(flame->tree, child).function;
            u64 *period = intern(periods, &function, sizeof function);
            g_array_append_val(children, child);
            if ((*period += flame->nodes[child].total.period) > most) {
                most = *period;
                heaviest = function;
            }
        }
    }
    g_array_set_size(nodes, 0);
    FOR_EACH(u32, child, children)
        if (stack_tree_node(flame->tree, *child).function == heaviest)
            g_array_append_vals(nodes, child, 1);
    return most >= own ? most : 0;
}

/* Adds the call of `nodes`, which have one function and that `period`, and those below it. A
 * function is listed once, and the path does not end inside a library's recursion. */
static void follow(const CallGraph *graph, GArray *nodes, u64 period, GArray *path)
{
    const Flame *flame = graph->flame;
    g_autoptr(GHashTable) lengths =
        g_hash_table_new(NULL, NULL); /* of the path, up to a function */
    guint to_own = 0, to_recursion = G_MAXUINT;
    for (; percent_of(period, flame->nodes[ROOT_NODE].total.period) >= LEAST_PERCENT;
         period = descend(flame, nodes)) {
        const u32 node = g_array_index(nodes, u32, 0), place = graph->places[node];
        const PathCall call = {.function = stack_tree_function(flame->tree, node),
                               .place = profile_place(graph->profile, place),
                               .period = period,
                               .is_own = profile_owner(graph->profile, place) == OWNER_USER};
        const guint length = GPOINTER_TO_UINT(g_hash_table_lookup(lengths, call.function));
        if (!length) {
            g_array_append_val(path, call);
            g_hash_table_insert(lengths, (void *)call.function, GUINT_TO_POINTER(path->len));
        }
        if (call.is_own) {
            to_own = path->len;
            to_recursion = G_MAXUINT;
        } else if (to_own && length > to_own) {
            to_recursion = MIN(to_recursion, length);
        }
    }
    g_array_set_size(path, MIN(path->len, to_recursion));
}

/* Fills `nodes` with the function's outermost ones, and returns their period. */
static u64 find_nodes(const Flame *flame, const Function *function, GArray *nodes)
{
    u64 period = 0;
    bool is_found = false;
    g_array_set_size(nodes, 0);
    for (u32 node = ROOT_NODE; (node = flame_next(flame, ROOT_NODE, node, is_found));) {
        if ((is_found = stack_tree_function(flame->tree, node) == function)) {
            g_array_append_val(nodes, node);
            period += flame->nodes[node].total.period;
        }
    }
    return period;
}

/* Threads come to the same work through different first functions. So of the first few after the
 * start-up code, take the one that has most of all threads' time. NULL if there is none. */
static const Function *find_first_function(const CallGraph *graph)
{
    enum { CANDIDATES = 4 };
    g_autoptr(GArray) nodes = g_array_set_size(ARRAY_OF(u32), 1);
    g_autoptr(GArray) path = ARRAY_OF(PathCall);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    follow(graph, nodes, descend(graph->flame, nodes), path);
    FOR_EACH(PathCall, call, path)
        g_ptr_array_add(places, (void *)call->place);
    const guint start = places_count_startup(graph->profile, places);
    const Function *first = NULL;
    u64 most = 0;
    for (guint i = start; i < MIN(path->len, start + CANDIDATES); i++) {
        const PathCall *call = &g_array_index(path, PathCall, i);
        const u64 period = find_nodes(graph->flame, call->function, nodes);
        if (!first || (call->is_own && period > most + most / 4)) {
            first = call->function;
            most = period;
        }
    }
    return first;
}

GArray *hot_path_find(StackTree *tree, const GPtrArray *tallies)
{
    const CallGraph graph = call_graph_of(tree, tallies);
    g_autoptr(GArray) nodes = ARRAY_OF(u32);
    GArray *path = ARRAY_OF(PathCall);
    follow(&graph, nodes, find_nodes(graph.flame, find_first_function(&graph), nodes), path);
    g_free(graph.flame);
    g_free(graph.places);
    return path;
}

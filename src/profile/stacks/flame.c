#include "profile/stacks/flame.h"

Flame *flame_new(const StackTree *tree)
{
    Flame *flame = g_malloc0(sizeof *flame + tree->nodes->len * sizeof(FlameNode));
    flame->tree = tree;
    return flame;
}

static int compare_functions(const void *left, const void *right)
{
    return strcmp((*(Function *const *)left)->name, (*(Function *const *)right)->name);
}

/* Links each node's children in order of name. Sorting the functions, and not the nodes, saves most
 * of the string comparisons. */
static void link_by_name(Flame *flame)
{
    const StackTree *tree = flame->tree;
    g_autofree u32 *first_of = g_new0(u32, tree->functions->len);
    g_autofree u32 *next_same_function = g_new(u32, tree->nodes->len);
    for (u32 node = 1; node < tree->nodes->len; node++) {
        u32 *first = &first_of[stack_tree_node(tree, node).function];
        next_same_function[node] = *first;
        *first = node;
    }
    g_autoptr(GPtrArray) functions = g_ptr_array_copy(tree->functions, NULL, NULL);
    g_ptr_array_sort(functions, compare_functions);
    for (guint i = functions->len; i--;) {
        const Function *function = functions->pdata[i];
        for (u32 node = first_of[function->number]; node; node = next_same_function[node]) {
            FlameNode *parent = &flame->nodes[flame_parent(flame, node)];
            flame->nodes[node].next_sibling = parent->first_child;
            parent->first_child = node;
        }
    }
}

void flame_lay_out(Flame *flame)
{
    link_by_name(flame);
    FlameNode *nodes = flame->nodes;
    const u32 count = flame->tree->nodes->len;
    for (u32 node = count; node--;) {
        weight_add(&nodes[node].total, nodes[node].own);
        if (node != ROOT_NODE)
            weight_add(&nodes[flame_parent(flame, node)].total, nodes[node].total);
    }
    for (const FlameNode *parent = nodes; parent < nodes + count; parent++) {
        u64 left = parent->left;
        for (u32 child = parent->first_child; child; child = nodes[child].next_sibling) {
            nodes[child].depth = parent->depth + 1;
            nodes[child].left = left;
            left += nodes[child].total.period;
        }
    }
}

u32 flame_next(const Flame *flame, u32 top, u32 node, bool skips_children)
{
    if (!skips_children && flame->nodes[node].first_child)
        return flame->nodes[node].first_child;
    while (node != top && !flame->nodes[node].next_sibling)
        node = flame_parent(flame, node);
    return node == top ? 0 : flame->nodes[node].next_sibling;
}

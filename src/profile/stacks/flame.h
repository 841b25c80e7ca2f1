/* A flame graph: a table's stacks as a tree, with sums, and siblings in order of their names. */
#pragma once

#include "profile/stacks/stack_tree.h"

/* Links are numbers of nodes. The root is nobody's child, so that 0 is none. */
typedef struct {
    Weight total, own;
    u32 first_child, next_sibling;
    u32 depth;
    u64 left; /* the period before it in its row */
} FlameNode;

typedef struct {
    const StackTree *tree;
    FlameNode *nodes; /* beside the tree's */
} Flame;

/* Takes over `nodes`, in which only `own` is set. The tree must outlive the flame graph. */
Flame *flame_new(const StackTree *tree, FlameNode *nodes);
void flame_free(Flame *flame);

/* The next node from the top down, within `top`; 0 at the end. With `skips`, not a child. */
u32 flame_next(const Flame *flame, u32 top, u32 node, bool skips);

static inline u32 flame_parent(const Flame *flame, u32 node)
{
    return stack_tree_node(flame->tree, node).parent;
}

static inline const char *flame_name(const Flame *flame, u32 node)
{
    return node == ROOT_NODE ? "all" : stack_tree_function(flame->tree, node)->name;
}

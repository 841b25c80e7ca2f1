/* A flame graph: a table's stacks as a tree, with sums, and siblings in order of their names. */
#pragma once

#include "profile/stacks/stack_tree.h"

/* Links are node numbers. 0 means none, since the root is no node's child. */
typedef struct {
    Weight total, own;
    u32 first_child, next_sibling;
    u32 depth;
    u64 left; /* the total period to its left */
} FlameNode;

typedef struct {
    const StackTree *tree;
    FlameNode nodes[]; /* parallel to the tree's nodes */
} Flame;

/* The tree must outlive the flame graph, which g_free frees. */
Flame *flame_new(const StackTree *tree);
/* Call once each node's `own` is set. */
void flame_lay_out(Flame *flame);

/* The next node of a depth-first walk under `top`, or 0 at the end. */
u32 flame_next(const Flame *flame, u32 top, u32 node, bool skips_children);

static inline u32 flame_parent(const Flame *flame, u32 node)
{
    return stack_tree_node(flame->tree, node).parent;
}

static inline const char *flame_name(const Flame *flame, u32 node)
{
    return node == ROOT_NODE ? "all" : stack_tree_function(flame->tree, node)->name;
}

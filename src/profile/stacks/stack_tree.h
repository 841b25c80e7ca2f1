/*
 * Stacks as a tree of names, which is what flame graphs and other tools want. Code is told apart by
 * the names of its places alone, so a JIT's versions of a method are one, as are two builds of a
 * function. All of a binary's unnamed code is one too.
 */
#pragma once

#include "profile/collect/profile.h"

typedef enum { CODE_USER, CODE_KERNEL, CODE_JIT, CODE_UNNAMED, CODE_THREAD } CodeKind;

typedef struct {
    const char *name;
    const Place *place; /* one of those in it; NULL for a thread */
    CodeKind kind;
    u32 number;
} Function;

typedef struct {
    u32 parent; /* which comes earlier */
    u32 function;
} StackNode;

enum { ROOT_NODE }; /* stands for no function */

typedef struct {
    bool is_inverted;        /* the innermost frames are next to the root */
    bool starts_with_thread; /* its name is the outermost frame */
    bool spans_builds;       /* of several recordings, in which no path or offset stays the same */
} TreeShape;

typedef struct {
    TreeShape shape;
    GPtrArray *functions;
    GArray *nodes;
    const Profile *profile;
    const Function **function_of; /* by place, as they are met */
    InternTable *functions_by_name, *nodes_by_call;
} StackTree;

StackTree *stack_tree_new(TreeShape shape);
void stack_tree_free(StackTree *tree);

/* Says whose tallies are to follow. */
void stack_tree_set_profile(StackTree *tree, const Profile *profile);

/* Returns the node that the tally's stack ends in. */
u32 stack_tree_add(StackTree *tree, const Tally *tally);
const Function *stack_tree_function_at(StackTree *tree, u32 number);

static inline StackNode stack_tree_node(const StackTree *tree, u32 node)
{
    return g_array_index(tree->nodes, StackNode, node);
}

static inline const Function *stack_tree_function(const StackTree *tree, u32 node)
{
    return tree->functions->pdata[stack_tree_node(tree, node).function];
}

static inline bool function_is_inlined(const Function *function)
{
    return function->place && function->place->scope.symbol &&
           function->place->scope.symbol->is_inlined;
}

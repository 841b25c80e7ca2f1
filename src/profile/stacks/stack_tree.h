/* Stacks as a tree of function names, as flame graphs and other tools want them. Only names tell
 * code apart, so a JIT's versions of a method are one function, as are two builds of a function,
 * and all of a binary's unnamed code. */
#pragma once

#include "profile/collect/profile.h"

typedef enum { CODE_USER, CODE_KERNEL, CODE_JIT, CODE_UNNAMED, CODE_THREAD } CodeKind;

typedef struct {
    const char *name;
    const Place *place; /* any place in the function; NULL for a thread */
    CodeKind kind;
    u32 number;
} Function;

typedef struct {
    u32 parent; /* always a lower number than the node's */
    u32 function;
} StackNode;

enum { ROOT_NODE }; /* stands for no function */

typedef struct {
    bool is_inverted;        /* the innermost frames are next to the root */
    bool starts_with_thread; /* the thread's name is the outermost frame */
    bool spans_builds;       /* it holds several recordings, whose paths and offsets differ */
    bool joins_inlined;      /* a function is the same whether or not it was inlined */
} TreeShape;

typedef struct {
    TreeShape shape;
    GPtrArray *functions;
    GArray *nodes;
    const Profile *profile;
    const Function **function_of; /* by place; filled on demand */
    InternTable *functions_by_name, *nodes_by_call;
} StackTree;

StackTree *stack_tree_new(TreeShape shape);
void stack_tree_free(StackTree *tree);

/* Sets the profile that later tallies and place numbers belong to. */
void stack_tree_set_profile(StackTree *tree, const Profile *profile);

/* Returns the node that the tally's stack ends in. */
u32 stack_tree_add(StackTree *tree, const Tally *tally);
/* Frees what only stack_tree_add needs. */
void stack_tree_finish(StackTree *tree);
const Function *stack_tree_function_at(StackTree *tree, u32 number);
/* Appends bytes that are equal for two places only if a tree has them in one function. They start
 * with the function's name and a NUL, and stay true of a later profile. */
void stack_tree_write_key(TreeShape shape, const Place *place, GString *key);

static inline Bytes stack_tree_key(const StackTree *tree, const Function *function)
{
    return intern_key(tree->functions_by_name, function);
}

static inline StackNode stack_tree_node(const StackTree *tree, u32 node)
{
    return g_array_index(tree->nodes, StackNode, node);
}

static inline const Function *stack_tree_function(const StackTree *tree, u32 node)
{
    return tree->functions->pdata[stack_tree_node(tree, node).function];
}

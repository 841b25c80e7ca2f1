/*
 * The call graph of one row. It is built from the top down when the row is shown, so that nothing
 * is spent on the branches below the threshold, which are nearly all of them.
 */
#pragma once

#include "profile/call_tree_builder.h"

typedef struct CallTrees CallTrees;

CallTrees *call_trees_new(const Histogram *histogram);
void call_trees_free(CallTrees *trees);

/* False if the row's tree is sure to be empty. */
bool call_trees_has(const CallTrees *trees, const HistogramTable *table, const Row *row);

/* The tree of `rows[index]`, valid until the next call. Ask for rows in order: the workers build
 * the trees of the following rows at the same time. */
const CallNode *call_trees_build(CallTrees *trees, const HistogramTable *table,
                                 const GPtrArray *rows, guint index);

/* Builds one tree, valid until call_trees_build or call_trees_free. The threshold is a share of
 * `whole`. */
const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole);

/* The one child that every stack through a node goes on to, or NULL. */
static inline const CallNode *call_node_continuation(const CallNode *node)
{
    return node->child_count == 1 && node->children->total.samples == node->total.samples
               ? node->children
               : NULL;
}

/* A depth-first walk of a tree. Start with an empty path. */
typedef struct {
    GPtrArray *path;   /* from a child of the root to the current node */
    u32 most_children; /* 0: all */
} CallWalk;

/* The next node, or NULL at the end. */
const CallNode *call_walk_next(CallWalk *walk, const CallNode *root);

/* Appends a node's label, as call graphs show it. */
void call_node_write(const CallNode *node, const Query *query, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTrees, call_trees_free)

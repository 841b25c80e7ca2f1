/*
 * The call graph of one row. It is built from the top down when the row is shown, so that nothing
 * is spent on the branches below the threshold, which are nearly all of them.
 */
#pragma once

#include "profile/histogram.h"

typedef struct CallNode {
    const Place *place; /* NULL at the root */
    Weight total, own;  /* own: of the stacks that end here */
    u32 child_count;    /* of those that pass the threshold; heaviest first */
    struct CallNode *children;
} CallNode;

typedef struct CallTrees CallTrees;

CallTrees *call_trees_new(const Histogram *histogram);
void call_trees_free(CallTrees *trees);

/* Valid until the next call. Ask in order: all the workers build those of the next rows too. */
const CallNode *call_trees_build(CallTrees *trees, const Table *table, const GPtrArray *rows,
                                 guint index);

/* Valid until call_trees_build, or the end. The threshold is a share of `whole`. */
const CallNode *call_trees_add(CallTrees *trees, const Row *row, u64 whole);

/* The one child that every stack through a node goes on to, or NULL. */
static inline const CallNode *call_node_continuation(const CallNode *node)
{
    return node->child_count == 1 && node->children->total.samples == node->total.samples
               ? node->children
               : NULL;
}

/* Visits a tree from the top down. It starts with an empty path. */
typedef struct {
    GPtrArray *path;   /* from a child of the root to the node in hand */
    u32 most_children; /* 0: all */
} CallWalk;

/* The next node, or NULL at the end. */
const CallNode *call_walk_next(CallWalk *walk, const CallNode *root);

/* A frame as a graph shows it. */
void call_node_write(const CallNode *node, const Query *query, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTrees, call_trees_free)

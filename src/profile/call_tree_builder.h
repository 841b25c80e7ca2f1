/* Builds the call graph of one row, from the top down. */
#pragma once

#include "profile/histogram.h"

/* BranchCounts, summed over the samples that went through a node. */
typedef struct {
    u64 samples, taken, timed, cycles, predicted, mispredicted, aborted;
} BranchSums;

typedef struct CallNode {
    const Place *place; /* NULL at the root */
    Weight total, own;  /* own: of the stacks that end here */
    u32 child_count;    /* only those above the threshold; heaviest first */
    struct CallNode *children;
    const BranchSums *branch; /* in a branch history, of the branch that starts here; or NULL */
} CallNode;

/* By place, a number that is equal for those that the graph does not tell apart. */
u32 *call_tree_labels_new(const Histogram *histogram);

/* Each thread has its own. */
typedef struct TreeBuilder TreeBuilder;

TreeBuilder *tree_builder_new(const Histogram *histogram, const u32 *labels);
void tree_builder_free(TreeBuilder *builder);

/* The threshold is a share of `whole`. */
const CallNode *tree_builder_build(TreeBuilder *builder, const Row *row, u64 whole);
/* Likewise for any RowTallies. */
const CallNode *tree_builder_build_of(TreeBuilder *builder, const GArray *tallies, u64 whole);
/* Where the trees are. Clear it to free them. */
Arena *tree_builder_nodes(TreeBuilder *builder);

/* Every distinct stack, as a tree from the outermost frames in, so that stacks share their callers.
 * All the workers add to one tree, and so nothing has to be merged. */
#pragma once

#include "base/shared_table.h"
#include "process/frame.h"
#include "symbols/location.h"

typedef struct {
    Frame frame;
    /* For profile/collect/symbolize.c. */
    const Location *location;
    u32 first_place; /* the frame as a sample's own place; one for each scope follows */
    u16 depth;       /* of `location` */
    bool is_listed;
} DistinctFrame;

typedef struct FrameNode {
    /* The key, in an order that leaves no padding after a 32-bit pointer. */
    Frame frame;
    struct FrameNode *caller; /* NULL for an outermost frame */

    DistinctFrame *distinct;
    u32 depth : 30;    /* 1 for an outermost frame */
    u32 has_gap : 1;   /* here, or further out */
    u32 is_listed : 1; /* this and the next are for symbolize.c */
    u32 place_node;    /* in a waker's stack, it stays valid */
} FrameNode;

typedef struct {
    SharedTable frames, nodes;
} FrameTree;

FrameTree frame_tree_new(bool has_stacks);
void frame_tree_clear(FrameTree *tree);

typedef struct {
    Frame frame;
    u64 hash; /* of the frame and its callers */
    FrameNode *node;
} PathStep;

/* One thread's means of adding to a tree. */
typedef struct {
    FrameTree *tree;
    Arena *arena;           /* must outlive the tree */
    const Catalog *catalog; /* if set, a binary is read as soon as a frame in it is added */
    PathStep *last;         /* the last stack, outermost first, which the next is likely to share */
    u32 last_depth;
    size_t frames_added, nodes_added;
} FrameTreeWriter;

FrameTreeWriter frame_tree_writer_new(FrameTree *tree, Arena *arena);
void frame_tree_writer_clear(FrameTreeWriter *writer);

DistinctFrame *frame_tree_add_frame(FrameTreeWriter *writer, Frame frame);
/* Returns the node of `frames[0]`, the innermost; NULL if there are none. */
FrameNode *frame_tree_add_stack(FrameTreeWriter *writer, const Frame *frames, u32 depth);

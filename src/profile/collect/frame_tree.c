#include "profile/collect/frame_tree.h"

#include "process/stack.h"

enum { FRAME_BUCKETS = 1 << 14, NODE_BUCKETS = 1 << 16 };

#define NODE_KEY_SIZE offsetof(FrameNode, distinct)

FrameTree frame_tree_new(bool has_stacks)
{
    return (FrameTree){.frames = shared_table_new(FRAME_BUCKETS),
                       .nodes = shared_table_new(has_stacks ? NODE_BUCKETS : FRAME_BUCKETS)};
}

void frame_tree_clear(FrameTree *tree)
{
    shared_table_clear(&tree->frames);
    shared_table_clear(&tree->nodes);
}

FrameTreeWriter frame_tree_writer_new(FrameTree *tree, Arena *arena)
{
    return (FrameTreeWriter){
        .tree = tree, .arena = arena, .last = g_new(FrameNode *, STACK_CAPACITY)};
}

void frame_tree_writer_clear(FrameTreeWriter *writer)
{
    g_free((void *)writer->last);
}

DistinctFrame *frame_tree_add_frame(FrameTreeWriter *writer, Frame frame)
{
    DistinctFrame *distinct = shared_find(&writer->tree->frames, &frame, sizeof frame);
    if (distinct)
        return distinct;
    distinct = shared_item_new(writer->arena, sizeof *distinct);
    distinct->frame = frame;
    distinct = shared_add(&writer->tree->frames, distinct, sizeof frame);
    if (writer->catalog)
        binary_read_ahead(catalog_binary(writer->catalog, frame.binary));
    return distinct;
}

static FrameNode *add_node(FrameTreeWriter *writer, FrameNode *caller, Frame frame)
{
    FrameNode *node = shared_item_new(writer->arena, sizeof *node);
    *node = (FrameNode){.caller = caller,
                        .frame = frame,
                        .distinct = frame_tree_add_frame(writer, frame),
                        .depth = caller ? caller->depth + 1 : 1,
                        .has_gap = frame_is_gap(frame) || (caller && caller->has_gap)};
    return shared_add(&writer->tree->nodes, node, NODE_KEY_SIZE);
}

FrameNode *frame_tree_add_stack(FrameTreeWriter *writer, const Frame *frames, u32 depth)
{
    FrameNode **path = writer->last;
    const u32 most_shared = MIN(depth, writer->last_depth);
    u32 level = 0;
    while (level < most_shared && frame_equal(path[level]->frame, frames[depth - 1 - level]))
        level++;
    FrameNode *node = level ? path[level - 1] : NULL;
    for (; level < depth; level++) {
        const FrameNode key = {.caller = node, .frame = frames[depth - 1 - level]};
        path[level] = node = shared_find(&writer->tree->nodes, &key, NODE_KEY_SIZE)
                                 ?: add_node(writer, node, frames[depth - 1 - level]);
    }
    writer->last_depth = depth;
    return node;
}

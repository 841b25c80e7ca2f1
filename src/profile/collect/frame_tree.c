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
    return (FrameTreeWriter){.tree = tree, .arena = arena, .last = g_new(PathStep, STACK_CAPACITY)};
}

void frame_tree_writer_clear(FrameTreeWriter *writer)
{
    g_free(writer->last);
}

static inline u64 hash_of(Frame frame, u64 callers)
{
    const u64 words[] = {frame.offset + callers,
                         (u64)frame.binary << 32 | frame.kind << 16 | frame.cpu_mode};
    return intern_hash(words, sizeof words);
}

DistinctFrame *frame_tree_add_frame(FrameTreeWriter *writer, Frame frame)
{
    const u32 hash = (u32)hash_of(frame, 0);
    DistinctFrame *distinct = shared_find(&writer->tree->frames, hash, &frame, sizeof frame);
    if (distinct)
        return distinct;
    distinct = shared_item_new(writer->arena, sizeof *distinct);
    distinct->frame = frame;
    distinct = shared_add(&writer->tree->frames, hash, distinct, sizeof frame);
    writer->frames_added++;
    if (writer->catalog)
        binary_read_ahead(catalog_binary(writer->catalog, frame.binary));
    return distinct;
}

static FrameNode *add_node(FrameTreeWriter *writer, FrameNode *caller, const PathStep *step)
{
    FrameNode *node = shared_item_new(writer->arena, sizeof *node);
    *node = (FrameNode){.caller = caller,
                        .frame = step->frame,
                        .distinct = frame_tree_add_frame(writer, step->frame),
                        .depth = caller ? caller->depth + 1 : 1,
                        .has_gap = frame_is_gap(step->frame) || (caller && caller->has_gap)};
    writer->nodes_added++;
    return shared_add(&writer->tree->nodes, (u32)step->hash, node, NODE_KEY_SIZE);
}

/* A node's hash comes from the frames alone, and not from its caller's node. So all the look-ups of
 * a stack can wait for memory at once. */
FrameNode *frame_tree_add_stack(FrameTreeWriter *writer, const Frame *frames, u32 depth)
{
    const FrameTree *tree = writer->tree;
    PathStep *path = writer->last;
    const u32 most_shared = MIN(depth, writer->last_depth);
    u32 shared = 0;
    while (shared < most_shared && frame_equal(path[shared].frame, frames[depth - 1 - shared]))
        shared++;
    for (u32 level = shared; level < depth; level++) {
        const Frame frame = frames[depth - 1 - level];
        path[level] =
            (PathStep){.frame = frame, .hash = hash_of(frame, level ? path[level - 1].hash : 0)};
        shared_prefetch_bucket(&tree->nodes, (u32)path[level].hash);
        shared_prefetch_bucket(&tree->frames, (u32)hash_of(frame, 0));
    }
    for (u32 level = shared; level < depth; level++)
        shared_prefetch_entry(&tree->nodes, (u32)path[level].hash);
    FrameNode *node = shared ? path[shared - 1].node : NULL;
    PathStep *step = path + shared, *end = path + depth;
    for (; step < end; node = step++->node) {
        const FrameNode key = {.caller = node, .frame = step->frame};
        if (!(step->node = shared_find(&tree->nodes, (u32)step->hash, &key, NODE_KEY_SIZE)))
            break;
    }
    /* The callees of a new node are new too. */
    for (const PathStep *later = step; later < end; later++)
        shared_prefetch_entry(&tree->frames, (u32)hash_of(later->frame, 0));
    for (; step < end; step++)
        node = step->node = add_node(writer, node, step);
    writer->last_depth = depth;
    return node;
}

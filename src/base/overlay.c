#include "base/overlay.h"

/* The tree holds disjoint patches, keyed by their ends. */
static int compare_ends(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

Overlay *overlay_new(void)
{
    return g_tree_new(compare_ends);
}

static Patch *first_ending_after(Overlay *overlay, u64 address)
{
    GTreeNode *node = g_tree_upper_bound(overlay, &address);
    return node ? g_tree_node_value(node) : NULL;
}

static Patch *add_patch(Overlay *overlay, Arena *arena, Patch value)
{
    Patch *patch = arena_copy(arena, &value, sizeof value);
    g_tree_insert(overlay, &patch->end, patch);
    return patch;
}

/* Gives the part of `patch` below `address` a patch of its own. */
static Patch *split_off(Overlay *overlay, Arena *arena, Patch *patch, u64 address)
{
    Patch lower = {patch->start, address, patch->top};
    patch->start = address;
    return add_patch(overlay, arena, lower);
}

void overlay_paint(Overlay *overlay, Arena *arena, u64 start, u64 end, const void *item)
{
    while (start < end) {
        Patch *patch = first_ending_after(overlay, start);
        if (!patch || patch->start > start)
            patch = add_patch(overlay, arena,
                              (Patch){start, patch ? MIN(patch->start, end) : end, NULL});
        if (patch->start < start)
            split_off(overlay, arena, patch, start);
        if (patch->end > end)
            patch = split_off(overlay, arena, patch, end);
        patch->top = arena_copy(arena, &(Layer){item, patch->top}, sizeof(Layer));
        start = patch->end;
    }
}

Patch overlay_find(Overlay *overlay, u64 address)
{
    GTreeNode *next = g_tree_upper_bound(overlay, &address);
    const Patch *above = next ? g_tree_node_value(next) : NULL;
    if (above && above->start <= address)
        return *above;
    GTreeNode *previous = next ? g_tree_node_previous(next) : g_tree_node_last(overlay);
    const Patch *below = previous ? g_tree_node_value(previous) : NULL;
    return (Patch){below ? below->end : 0, above ? above->start : UINT64_MAX, NULL};
}

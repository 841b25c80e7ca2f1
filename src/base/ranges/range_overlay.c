#include "base/ranges/range_overlay.h"

/* The tree holds disjoint patches, keyed by their ends. */
static int compare_ends(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

Overlay *overlay_new(void)
{
    return g_tree_new(compare_ends);
}

static void add_patch(Overlay *overlay, Arena *arena, Patch value)
{
    Patch *patch = arena_copy(arena, &value, sizeof value);
    g_tree_insert(overlay, &patch->end, patch);
}

/* Makes sure that no patch has addresses on both sides of `address`. */
static void cut_at(Overlay *overlay, Arena *arena, u64 address)
{
    GTreeNode *node = g_tree_upper_bound(overlay, &address);
    Patch *patch = node ? g_tree_node_value(node) : NULL;
    if (patch && patch->start < address) {
        Patch lower = {.start = patch->start, .end = address, .top = patch->top};
        patch->start = address;
        add_patch(overlay, arena, lower);
    }
}

void overlay_paint(Overlay *overlay, Arena *arena, u64 start, u64 end, const void *item)
{
    if (start >= end)
        return;
    cut_at(overlay, arena, start);
    cut_at(overlay, arena, end);
    size_t count = 0;
    for (GTreeNode *node = g_tree_upper_bound(overlay, &start);
         node && *(u64 *)g_tree_node_key(node) <= end; node = g_tree_node_next(node))
        count++;

    Layer *layer = arena_alloc(arena, sizeof *layer + count * sizeof(Patch));
    *layer = (Layer){.item = item, .covered_count = count};
    for (Patch *covered = layer->covered; covered < layer->covered + count; covered++) {
        *covered = *(Patch *)g_tree_node_value(g_tree_upper_bound(overlay, &start));
        g_tree_remove(overlay, &covered->end);
    }
    add_patch(overlay, arena, (Patch){.start = start, .end = end, .top = layer});
}

static Patch patch_or_gap(const Patch *below, const Patch *above, u64 address)
{
    if (above && above->start <= address)
        return *above;
    return (Patch){.start = below ? below->end : 0, .end = above ? above->start : UINT64_MAX};
}

Patch overlay_find(Overlay *overlay, u64 address)
{
    GTreeNode *next = g_tree_upper_bound(overlay, &address);
    GTreeNode *previous = next ? g_tree_node_previous(next) : g_tree_node_last(overlay);
    return patch_or_gap(previous ? g_tree_node_value(previous) : NULL,
                        next ? g_tree_node_value(next) : NULL, address);
}

Patch layer_find_beneath(const Layer *layer, u64 address)
{
    const size_t next = UPPER_BOUND(Patch, end, layer->covered, layer->covered_count, address);
    return patch_or_gap(next ? &layer->covered[next - 1] : NULL,
                        next < layer->covered_count ? &layer->covered[next] : NULL, address);
}

#include "model/space.h"

void space_map(Space *space, Arena *arena, u64 start, u64 size, const Mapping *mapping)
{
    if (!space->mappings)
        space->mappings = overlay_new();
    u64 end = size > UINT64_MAX - start ? UINT64_MAX : start + size;
    overlay_paint(space->mappings, arena, start, end, arena_copy(arena, mapping, sizeof *mapping));
}

MappingSpan space_find(const Space *space, u64 address, u64 moment)
{
    MappingSpan span = {.end = UINT64_MAX, .until = UINT64_MAX};
    for (bool is_own = true; space;
         moment = space->forked_at, space = space->parent, is_own = false) {
        if (!space->mappings)
            continue;
        for (Patch patch = overlay_find(space->mappings, address);;
             patch = layer_find_beneath(patch.top, address)) {
            span.start = MAX(span.start, patch.start);
            span.end = MIN(span.end, patch.end);
            if (!patch.top)
                break;
            const Mapping *mapping = patch.top->item;
            if (mapping->since <= moment) {
                span.mapping = mapping;
                span.since = is_own ? mapping->since : 0;
                return span;
            }
            if (is_own)
                span.until = MIN(span.until, mapping->since);
        }
    }
    return span;
}

void space_clear(Space *space)
{
    g_clear_pointer(&space->mappings, g_tree_unref);
}

#include "model/space.h"

static void paint(Overlay **overlay, Arena *arena, u64 start, u64 size, const Mapping *mapping)
{
    if (!*overlay)
        *overlay = overlay_new();
    u64 end = size > UINT64_MAX - start ? UINT64_MAX : start + size;
    Mapping *kept = arena_copy(arena, mapping, sizeof *mapping);
    kept->start = start;
    kept->end = end;
    overlay_paint(*overlay, arena, start, end, kept);
}

void space_map(Space *space, Arena *arena, u64 start, u64 size, const Mapping *mapping)
{
    paint(&space->mappings, arena, start, size, mapping);
}

void space_map_jit_code(Space *space, Arena *arena, u64 start, u64 size, const Mapping *mapping)
{
    paint(&space->jit_code, arena, start, size, mapping);
}

/* Narrows the span to where and when the answer is the same. */
static const Mapping *find(const Space *space, bool in_jit_code, u64 address, u64 moment,
                           MappingSpan *span)
{
    for (bool is_own = true; space;
         moment = space->forked_at, space = space->parent, is_own = false) {
        Overlay *overlay = in_jit_code ? space->jit_code : space->mappings;
        if (!overlay)
            continue;
        for (Patch patch = overlay_find(overlay, address);;
             patch = layer_find_beneath(patch.top, address)) {
            span->start = MAX(span->start, patch.start);
            span->end = MIN(span->end, patch.end);
            if (!patch.top)
                break;
            const Mapping *mapping = patch.top->item;
            if (mapping->since <= moment) {
                span->since = MAX(span->since, is_own ? mapping->since : 0);
                return mapping;
            }
            if (is_own)
                span->until = MIN(span->until, mapping->since);
        }
    }
    return NULL;
}

MappingSpan space_find(const Space *space, u64 address, u64 moment)
{
    MappingSpan span = {.end = UINT64_MAX, .until = UINT64_MAX};
    const Mapping *mapping = find(space, false, address, moment, &span);
    const Mapping *code =
        mapping && mapping->is_jit ? find(space, true, address, moment, &span) : NULL;
    span.mapping = code && code->binary ? code : mapping;
    return span;
}

u64 space_copy_latest(Space *space, Arena *arena, const Space *from, const GArray *mapped,
                      u64 moment)
{
    u64 count = 0;
    guint next = 0;
    for (u64 address = 0; address != UINT64_MAX;) {
        const MappingSpan span = space_find(from, address, UINT64_MAX);
        const AddressRange *ranges = mapped ? (const AddressRange *)mapped->data : NULL;
        while (ranges && next < mapped->len && ranges[next].end <= address)
            next++;
        const bool is_there = !ranges || (next < mapped->len && ranges[next].start < span.end);
        if (span.mapping && (is_there || span.mapping->since >= moment)) {
            space_map(space, arena, address, span.end - address, span.mapping);
            count++;
        }
        address = span.end;
    }
    return count;
}

void space_mark_binaries(const Space *space, bool *is_used)
{
    for (u64 address = 0; address != UINT64_MAX;) {
        const MappingSpan span = space_find(space, address, UINT64_MAX);
        if (span.mapping)
            is_used[span.mapping->binary] = true;
        address = span.end;
    }
}

void space_clear(Space *space)
{
    g_clear_pointer(&space->mappings, g_tree_unref);
    g_clear_pointer(&space->jit_code, g_tree_unref);
}

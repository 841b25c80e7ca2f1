#include "process/address_space.h"

enum { MOST_WITHOUT_OVERLAY = 64 };

typedef struct MappingNode {
    Mapping mapping;
    const struct MappingNode *earlier;
} MappingNode;

static void paint_oldest_first(Overlay *overlay, Arena *arena, const MappingNode *node)
{
    if (node->earlier)
        paint_oldest_first(overlay, arena, node->earlier);
    overlay_paint(overlay, arena, node->mapping.start, node->mapping.end, &node->mapping);
}

void mappings_add(Mappings *mappings, Arena *arena, u64 start, u64 size, const Mapping *mapping)
{
    const u64 end = size > UINT64_MAX - start ? UINT64_MAX : start + size;
    if (start == end)
        return;
    MappingNode *node = arena_copy(
        arena, &(MappingNode){.mapping = *mapping, .earlier = mappings->newest}, sizeof *node);
    node->mapping.start = start;
    node->mapping.end = end;
    mappings->newest = node;
    mappings->count++;
    mappings->changed_at = MAX(mappings->changed_at, mapping->since);
    if (mappings->overlay)
        overlay_paint(mappings->overlay, arena, start, end, &node->mapping);
    else if (mappings->count > MOST_WITHOUT_OVERLAY)
        paint_oldest_first(mappings->overlay = overlay_new(), arena, node);
}

/* Whether the mapping existed at `moment`. If not, the span must end when it appears. */
static bool was_there(const Mapping *mapping, u64 moment, MappingSpan *span)
{
    if (mapping->since > moment)
        span->until = MIN(span->until, mapping->since);
    return mapping->since <= moment;
}

static const Mapping *find_in_list(const MappingNode *node, u64 address, u64 moment,
                                   MappingSpan *span)
{
    for (; node; node = node->earlier) {
        const Mapping *mapping = &node->mapping;
        if (mapping->end <= address) {
            span->start = MAX(span->start, mapping->end);
        } else if (mapping->start > address) {
            span->end = MIN(span->end, mapping->start);
        } else {
            span->start = MAX(span->start, mapping->start);
            span->end = MIN(span->end, mapping->end);
            if (was_there(mapping, moment, span))
                return mapping;
        }
    }
    return NULL;
}

static const Mapping *find_in_overlay(Overlay *overlay, u64 address, u64 moment, MappingSpan *span)
{
    for (Patch patch = overlay_find(overlay, address);;
         patch = layer_find_beneath(patch.top, address)) {
        span->start = MAX(span->start, patch.start);
        span->end = MIN(span->end, patch.end);
        if (!patch.top || was_there(patch.top->item, moment, span))
            return patch.top ? patch.top->item : NULL;
    }
}

/* Narrows the span to the addresses and times for which the result is the same. */
static const Mapping *find(const AddressSpace *space, bool in_jit_code, u64 address, u64 moment,
                           MappingSpan *span)
{
    for (bool is_own = true; space;
         moment = space->forked_at, space = space->parent, is_own = false) {
        const Mappings *mappings = in_jit_code ? &space->jit_code : &space->mappings;
        const u64 until = span->until;
        const Mapping *mapping = mappings->overlay
                                     ? find_in_overlay(mappings->overlay, address, moment, span)
                                     : find_in_list(mappings->newest, address, moment, span);
        if (!is_own)
            span->until = until; /* the parent's later mappings do not affect the child */
        else if (mapping)
            span->since = MAX(span->since, mapping->since);
        if (mapping)
            return mapping;
    }
    return NULL;
}

MappingSpan address_space_find(const AddressSpace *space, u64 address, u64 moment)
{
    MappingSpan span = {.end = UINT64_MAX, .until = UINT64_MAX};
    const Mapping *mapping = find(space, false, address, moment, &span);
    const Mapping *code =
        mapping && mapping->is_jit ? find(space, true, address, moment, &span) : NULL;
    span.mapping = code && code->binary ? code : mapping;
    return span;
}

u64 address_space_copy_latest(AddressSpace *space, const AddressSpace *from, const GArray *mapped,
                              u64 moment)
{
    u64 count = 0;
    guint next = 0;
    for (u64 address = 0; address != UINT64_MAX;) {
        const MappingSpan span = address_space_find(from, address, UINT64_MAX);
        const AddressRange *ranges = mapped ? (const AddressRange *)mapped->data : NULL;
        while (ranges && next < mapped->len && ranges[next].end <= address)
            next++;
        const bool is_there = !ranges || (next < mapped->len && ranges[next].start < span.end);
        if (span.mapping && (is_there || span.mapping->since >= moment)) {
            mappings_add(&space->mappings, &space->arena, address, span.end - address,
                         span.mapping);
            count++;
        }
        address = span.end;
    }
    return count;
}

u64 address_space_piece_count(const AddressSpace *space)
{
    return space->mappings.overlay ? (u64)g_tree_nnodes(space->mappings.overlay) : 0;
}

void address_space_mark_binaries(const AddressSpace *space, bool *is_used)
{
    for (u64 address = 0; address != UINT64_MAX;) {
        const MappingSpan span = address_space_find(space, address, UINT64_MAX);
        if (span.mapping)
            is_used[span.mapping->binary] = true;
        address = span.end;
    }
}

static void mappings_clear(Mappings *mappings)
{
    g_clear_pointer(&mappings->overlay, g_tree_unref);
    mappings->newest = NULL;
    mappings->count++; /* it is their version too */
}

void address_space_clear(AddressSpace *space)
{
    mappings_clear(&space->mappings);
    mappings_clear(&space->jit_code);
    arena_clear(&space->arena);
}

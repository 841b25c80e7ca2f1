/* Address ranges painted one over another, such as mappings or JIT code. The newest is on top, and
 * the ranges that it covered can still be looked up. Many threads may look up at once while none
 * paints. */
#pragma once

#include "base/arena.h"

/* A range with the layer that is on top of it. `top` is NULL in a gap. */
typedef struct {
    u64 start, end;
    const struct Layer *top;
} Patch;

/* One painted range. The patches that it covers move from the tree into it, so a heap that is
 * remapped as it grows stays one patch. */
typedef struct Layer {
    const void *item;
    size_t covered_count;
    Patch covered[]; /* in order */
} Layer;

typedef GTree Overlay;

Overlay *overlay_new(void);
/* The arena must outlive the overlay. */
void overlay_paint(Overlay *overlay, Arena *arena, u64 start, u64 end, const void *item);

Patch overlay_find(Overlay *overlay, u64 address);
/* What was at an address before the layer was painted over it. */
Patch layer_find_beneath(const Layer *layer, u64 address);

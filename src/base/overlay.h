/*
 * Address ranges painted one over another, such as mappings or JIT code. The newest is on top, and
 * what it covered can still be seen beneath it. Any number of threads may look while none paints.
 */
#pragma once

#include "base/arena.h"

typedef struct Layer {
    const void *item;
    const struct Layer *below;
} Layer;

/* A range in which every address has the same layers: none, if it is a gap. */
typedef struct {
    u64 start, end;
    const Layer *top;
} Patch;

typedef GTree Overlay;

Overlay *overlay_new(void);
/* The arena must outlive the overlay. */
void overlay_paint(Overlay *overlay, Arena *arena, u64 start, u64 end, const void *item);
Patch overlay_find(Overlay *overlay, u64 address);

/* The arrows of a timechart's SVG, from the lane of a task to that of one that it woke. */
#pragma once

#include "ui/timechart/drawing.h"

typedef struct {
    const CpuSlice *woken;
    int from, to;
} WakeupArrow;

/* Returns WakeupArrows, those with the longest delays first. */
GArray *wakeup_arrows_find(const ChartDrawing *drawing);
void wakeup_arrow_draw(const ChartDrawing *drawing, const WakeupArrow *arrow);

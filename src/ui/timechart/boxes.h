/* Turns a lane's bars into the boxes of a picture, merging those that are too short to draw. */
#pragma once

#include "profile/sched/timechart.h"

typedef struct {
    u64 start, end;
    double top, height; /* as shares of the lane's height */
    BarKind kind;
    const Bar *bar;   /* NULL if it stands for several */
    u64 count, total; /* how many, and their summed length */
} Box;

/* Bars that are shorter than `step`, and start within it, become a box for each of their kinds,
 * whose area is theirs. Replaces the contents of `boxes`. */
void boxes_of(const ChartLane *lane, u64 step, GArray *boxes);

/* The step at which a chart has at most about `most` boxes: 0 if that needs no merging, and else
 * `finest` or more. */
u64 boxes_choose_step(const Timechart *chart, u64 finest, u64 most);

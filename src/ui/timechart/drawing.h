/* The SVG of a timechart while it is being written. Lengths are in pixels. */
#pragma once

#include "profile/sched/timechart.h"

enum { CHART_LABEL_WIDTH = 170 };

typedef struct {
    const Timechart *chart;
    u64 first, span, width;
    u64 step;     /* see boxes_of */
    GArray *tops; /* int: of each lane, and then of the notes */
    GString *out;
    GString *text; /* for a title or a label */
} ChartDrawing;

static inline int lane_height(const ChartLane *lane)
{
    return lane->kind == LANE_IO ? 28 : lane->kind == LANE_CPU ? 20 : 14;
}

double drawing_x(const ChartDrawing *drawing, u64 time);

void svg_write_text(GString *out, const char *class, double x, double y, const char *text);
/* Leaves the element open. */
void svg_begin_rect(GString *out, const char *class, double x, double y, double width,
                    double height);
/* Ends an open element, with the drawing's text as its title. */
void drawing_end_with_title(const ChartDrawing *drawing, const char *element);

/* How the SVG and the page show a timechart's lanes and bars. */
#pragma once

#include "profile/sched/timechart.h"

/* Where in its lane a bar is. All but the first are as high as its level says. */
typedef enum { FILLS_LANE, FROM_BOTTOM, ABOVE_MIDDLE, BELOW_MIDDLE } BarPlace;

typedef struct {
    const char *name, *colour;
    BarPlace place;
} BarStyle;

extern const BarStyle bar_styles[BAR_KINDS];

/* "CPU 0", "idle state" or "make (1234)". */
void lane_write_label(const ChartLane *lane, GString *out);

/* What a bar that has a value says of it, as "C2", "2400 MHz" or "4096 bytes in 2 calls". */
void bar_write_value(const Bar *bar, GString *out);

/* The sentences that say what a chart leaves out. */
GPtrArray *timechart_notes(const Timechart *chart);

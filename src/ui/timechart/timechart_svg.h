/* A timechart as SVG, of a size that a browser opens however long the recording is. */
#pragma once

#include "profile/sched/timechart.h"
#include "ui/terminal.h"

extern const OutputKind kind_timechart;

/* `width` is that of the time axis, in pixels. */
void timechart_svg_write(const Timechart *chart, u64 width, Terminal *terminal);

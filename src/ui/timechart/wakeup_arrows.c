#include "ui/timechart/wakeup_arrows.h"

#include "base/text.h"
#include "ui/timechart/box_title.h"

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(((const WakeupArrow *)b)->woken->delay, ((const WakeupArrow *)a)->woken->delay);
}

GArray *wakeup_arrows_find(const ChartDrawing *drawing)
{
    const Timechart *chart = drawing->chart;
    GArray *arrows = ARRAY_OF(WakeupArrow);
    g_autoptr(GArray) middles = ARRAY_OF(int); /* by task */
    for (guint i = 0; i < chart->lanes->len; i++) {
        const ChartLane *lane = &g_array_index(chart->lanes, ChartLane, i);
        if (lane->task)
            *ARRAY_SLOT(int, middles, lane->task->number) =
                g_array_index(drawing->tops, int, i) + lane_height(lane) / 2;
    }
    if (!middles->len)
        return arrows;
    FOR_EACH(CpuSlice, slice, chart->history->cpus.slices) {
        if (!slice->wakeup.task || slice->wakeup.time < drawing->first ||
            slice->wakeup.time > chart->history->last)
            continue;
        const int from = *ARRAY_SLOT(int, middles, slice->wakeup.task->number);
        const int to = *ARRAY_SLOT(int, middles, slice->task->number);
        if (from && to)
            ARRAY_ADD(WakeupArrow, arrows, .woken = slice, .from = from, .to = to);
    }
    g_array_sort(arrows, compare_delays);
    return arrows;
}

void wakeup_arrow_draw(const ChartDrawing *drawing, const WakeupArrow *arrow)
{
    GString *out = drawing->out;
    const int back = arrow->from < arrow->to ? -4 : 4;
    text_add(out, "<path class=\"wakeup\" d=\"M");
    text_decimal(out, drawing_x(drawing, arrow->woken->wakeup.time), 2);
    g_string_append_printf(out, " %dV%dm-2 %dl2 %dl2 %d\"", arrow->from, arrow->to, back, -back,
                           back);
    wakeup_write_title(arrow->woken, g_string_truncate(drawing->text, 0));
    drawing_end_with_title(drawing, "path");
}

#include "ui/timechart/boxes.h"

#include "ui/timechart/bar_text.h"

/* The share of a lane's height that a bar takes. */
static double height_of(const Bar *bar)
{
    const BarPlace place = bar_styles[bar->kind].place;
    return place == FILLS_LANE ? 1 : place == FROM_BOTTOM ? bar->level : bar->level / 2;
}

/* The boxes of a group are stacked. `stacked` is how much of each place is taken. */
static void add_box(GArray *boxes, Box box, double *stacked)
{
    const BarPlace place = bar_styles[box.kind].place;
    box.top = place == BELOW_MIDDLE
                  ? 0.5 + stacked[place]
                  : (place == ABOVE_MIDDLE ? 0.5 : 1) - stacked[place] - box.height;
    stacked[place] += box.height;
    g_array_append_val(boxes, box);
}

static void add_group(const Bar *first, const Bar *end, GArray *boxes)
{
    double stacked[BELOW_MIDDLE + 1] = {0};
    if (end - first == 1)
        return add_box(boxes,
                       (Box){.start = first->start,
                             .end = first->end,
                             .height = height_of(first),
                             .kind = first->kind,
                             .bar = first},
                       stacked);
    Box sums[BAR_KINDS] = {0};
    const double length = (double)MAX(time_between(first->start, end[-1].end), 1);
    for (const Bar *bar = first; bar < end; bar++) {
        sums[bar->kind].count++;
        sums[bar->kind].total += bar->end - bar->start;
        sums[bar->kind].height += height_of(bar) * (double)(bar->end - bar->start) / length;
    }
    for (BarKind kind = 0; kind < BAR_KINDS; kind++) {
        sums[kind].start = first->start;
        sums[kind].end = end[-1].end;
        sums[kind].kind = kind;
        if (sums[kind].count)
            add_box(boxes, sums[kind], stacked);
    }
}

void boxes_of(const ChartLane *lane, u64 step, GArray *boxes)
{
    g_array_set_size(boxes, 0);
    const Bar *bars = (const Bar *)lane->bars->data;
    for (guint first = 0, end; first < lane->bars->len; first = end) {
        end = first;
        while (end < lane->bars->len && bars[end].end - bars[end].start < step &&
               time_between(bars[first].start, bars[end].start) < step)
            end++;
        end = MAX(end, first + 1);
        add_group(bars + first, bars + end, boxes);
    }
}

static u64 count_boxes(const Timechart *chart, u64 step)
{
    g_autoptr(GArray) boxes = ARRAY_OF(Box);
    u64 count = 0;
    FOR_EACH(ChartLane, lane, chart->lanes) {
        if (step)
            boxes_of(lane, step, boxes);
        count += step ? boxes->len : lane->bars->len;
    }
    return count;
}

u64 boxes_choose_step(const Timechart *chart, u64 finest, u64 most)
{
    const u64 span = chart->history->last - chart->history->first;
    u64 step = 0;
    while (step < span / 2 && count_boxes(chart, step) > most)
        step = MAX(2 * step, MAX(finest, 1));
    return step;
}

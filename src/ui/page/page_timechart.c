#include "ui/page/page_timechart.h"

#include "ui/json_text.h"
#include "ui/timechart/bar_text.h"

/* This many take about 5 MB of the page. */
enum { MOST_BARS = 600000 };

static size_t bars_before(const ChartLane *lane, u64 end)
{
    return UPPER_BOUND(Bar, start, lane->bars->data, lane->bars->len, end - 1);
}

/* The page draws the CPUs' own lanes from the slices. */
static u64 count_bars(const Timechart *chart, u64 end)
{
    u64 count = 0;
    FOR_EACH(ChartLane, lane, chart->lanes)
        count += lane->kind == LANE_CPU ? 0 : bars_before(lane, end);
    return count;
}

/* All lanes end at the same time, so that none seems idle beside the others. */
static u64 end_that_fits(const Timechart *chart, u64 end)
{
    u64 low = 1, high = end;
    while (low < high) {
        const u64 middle = high - (high - low) / 2;
        if (count_bars(chart, middle) <= MOST_BARS)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The page has every slice that starts before the end of its lanes. */
static i64 slice_number(const Timechart *chart, const Bar *bar, u64 end)
{
    return bar->kind < BAR_UNRECORDED && bar->slice && bar->slice->start < end
               ? bar->slice - (const CpuSlice *)chart->history->cpus.slices->data
               : -1;
}

static void write_lane(const Timechart *chart, const ChartLane *lane, u64 start, u64 end,
                       GString *out)
{
    const size_t count = bars_before(lane, end);
    const Bar *bar = (const Bar *)lane->bars->data;
    g_autoptr(GString) text = g_string_new(NULL);
    lane_write_label(lane, text);
    json_text_add(out, "{");
    json_text_members(out, json_pack("{so}", "label", json_untrusted(text->str)));
    JSON_COLUMN(out, "gap", i, count)
        json_text_number(out, (i64)(bar[i].start - (i ? bar[i - 1].end : start)));
    JSON_COLUMN(out, "length", i, count)
        json_text_count(out, bar[i].end - bar[i].start);
    JSON_COLUMN(out, "kind", i, count)
        json_text_count(out, bar[i].kind);
    JSON_COLUMN(out, "slice", i, lane->task ? count : 0)
        json_text_number(out, slice_number(chart, &bar[i], end));
    JSON_COLUMN(out, "percent", i, lane->task ? 0 : count)
        json_text_count(out, (u64)(100 * bar[i].level));
    JSON_COLUMN(out, "value", i, lane->task ? 0 : count) {
        bar_write_value(&bar[i], g_string_truncate(text, 0));
        json_text_value(out, json_string(text->str));
    }
    text_char(out, '}');
}

static json_t *describe_kinds(void)
{
    static const char *const places[] = {[FILLS_LANE] = "whole",
                                         [FROM_BOTTOM] = "bottom",
                                         [ABOVE_MIDDLE] = "above",
                                         [BELOW_MIDDLE] = "below"};
    json_t *kinds = json_array();
    for (const BarStyle *style = bar_styles; style < bar_styles + BAR_KINDS; style++)
        json_array_append_new(kinds, json_pack("{ss ss ss}", "label", style->name, "colour",
                                               style->colour, "place", places[style->place]));
    return kinds;
}

static json_t *notes_of(const Timechart *chart, u64 omitted_bars)
{
    g_autoptr(GPtrArray) all = timechart_notes(chart);
    json_t *notes = json_array();
    FOR_EACH_POINTER(char, note, all)
        json_array_append_new(notes, json_string(note));
    if (omitted_bars)
        json_array_append_new(notes, json_sprintf("The last %" PRIu64 " bars beneath the CPUs are "
                                                  "left out (choose a part with --time).",
                                                  omitted_bars));
    return notes;
}

static void write_cpus(const Timechart *chart, GString *out)
{
    json_text_add(out, "\"cpus\":[");
    FOR_EACH(ChartLane, lane, chart->lanes)
        if (lane->kind == LANE_CPU)
            json_text_number(out, lane->id);
    text_add(out, "],\"highlighted\":[");
    FOR_EACH(ChartLane, lane, chart->lanes)
        FOR_EACH(Bar, bar, lane->bars)
            if (lane->kind == LANE_CPU && bar->kind == BAR_HIGHLIGHTED)
                json_text_number(out, slice_number(chart, bar, UINT64_MAX));
    text_char(out, ']');
}

void page_timechart_write(const Timechart *chart, u64 start, u64 end, GString *out)
{
    end = end_that_fits(chart, end);
    json_text_add(out, "\"chart\":{\"lanes\":[");
    FOR_EACH(ChartLane, lane, chart->lanes)
        if (lane->kind != LANE_CPU)
            write_lane(chart, lane, start, end, out);
    text_char(out, ']');
    write_cpus(chart, out);
    const u64 omitted = count_bars(chart, UINT64_MAX) - count_bars(chart, end);
    json_text_members(out, json_pack("{so si so}", "kinds", describe_kinds(), "highlightedKind",
                                     BAR_HIGHLIGHTED, "notes", notes_of(chart, omitted)));
    text_char(out, '}');
}

#include "ui/timechart/timechart_svg.h"

#include "base/text.h"
#include "ui/short_name.h"
#include "ui/time_axis.h"
#include "ui/timechart/bar_text.h"
#include "ui/timechart/box_title.h"
#include "ui/timechart/wakeup_arrows.h"

const OutputKind kind_timechart = {
    .name = "a timechart",
    /* perf's is the second. */
    .start = "<\\?xml .*\\n<svg class=\"timechart\"|<\\?xml (?s:.*?)rect\\.process +\\{"};

/* In pixels. */
enum { MARGIN = 10, LINE = 18, LANES_TOP = 84, CHARACTER_WIDTH = 7 };
enum { TICK_SPACING = 90, LANE_GAP = 3, SECTION_GAP = 14, LEGEND_WIDTH = 760 };
#define NARROWEST 0.25

/* This many boxes take about 7 MB. */
enum { MOST_BOXES = 40000, FINEST_STEPS_IN_A_PIXEL = 8, MOST_WAKEUPS = 300 };

static GArray *place_lanes(const Timechart *chart)
{
    GArray *tops = ARRAY_OF(int);
    int top = LANES_TOP;
    FOR_EACH(ChartLane, lane, chart->lanes) {
        top += tops->len && lane->comm && lane[-1].kind != lane->kind ? SECTION_GAP : 0;
        g_array_append_val(tops, top);
        top += lane_height(lane) + LANE_GAP;
    }
    return g_array_append_val(tops, top);
}

static void draw_box(const ChartDrawing *drawing, const ChartLane *lane, int top, const Box *box)
{
    GString *out = drawing->out;
    const double x = drawing_x(drawing, box->start), width = drawing_x(drawing, box->end) - x;
    const int height = lane_height(lane);
    char class[8];
    g_snprintf(class, sizeof class, "k%d", box->kind);
    svg_begin_rect(out, class, x, top + box->top * height, MAX(width, NARROWEST),
                   box->height * height);
    const Bar *bar = box->bar;
    const char *comm =
        bar && bar_is_running(bar) && lane->kind == LANE_CPU ? bar->slice->task->comm : NULL;
    if (comm && bar->kind == BAR_RUNNING)
        g_string_append_printf(out, " style=\"fill:hsl(%u,55%%,68%%)\"",
                               (unsigned)(g_str_hash(comm) * GOLDEN_RATIO >> 32) % 270);
    box_write_title(box, g_string_truncate(drawing->text, 0));
    drawing_end_with_title(drawing, "rect");

    const int room = (int)width / CHARACTER_WIDTH - 1;
    GString *label = g_string_truncate(drawing->text, 0);
    if (comm && room >= 3)
        short_name_write(comm, room, "…", label);
    else if (bar && bar->kind == BAR_FREQUENCY && room >= (int)strlen("9999 MHz"))
        bar_write_value(bar, label);
    if (label->len)
        svg_write_text(out, "on", x + 3, top + height / 2.0 + 4, label->str);
}

static void draw_lane(const ChartDrawing *drawing, const ChartLane *lane, int top, GArray *boxes)
{
    GString *out = drawing->out;
    text_add(out, "<g class=\"lane\">\n");
    lane_write_label(lane, g_string_truncate(drawing->text, 0));
    svg_write_text(out, lane->comm || lane->kind == LANE_CPU ? "label" : "label note", MARGIN,
                   top + lane_height(lane) / 2.0 + 4, drawing->text->str);
    svg_begin_rect(out, "track", CHART_LABEL_WIDTH, top, (double)drawing->width, lane_height(lane));
    text_add(out, "/>\n");
    boxes_of(lane, drawing->step, boxes);
    FOR_EACH(Box, box, boxes)
        draw_box(drawing, lane, top, box);
    text_add(out, "</g>\n");
}

static void draw_axis(const ChartDrawing *drawing, int bottom)
{
    const u64 step = round_duration(drawing->span / MAX(drawing->width / TICK_SPACING, 1));
    for (u64 tick = 0; tick <= drawing->span / step; tick++) {
        const double x = drawing_x(drawing, drawing->first + tick * step);
        svg_begin_rect(drawing->out, "grid", x, LANES_TOP - LINE, 0.5, bottom - LANES_TOP + LINE);
        text_add(drawing->out, "/>\n");
        g_string_assign(drawing->text, tick ? "" : "0");
        if (tick)
            text_duration_in_words(drawing->text, tick * step);
        if (x + CHARACTER_WIDTH * (double)drawing->text->len <
            CHART_LABEL_WIDTH + (double)drawing->width)
            svg_write_text(drawing->out, "note", x + 3, LANES_TOP - 6, drawing->text->str);
    }
}

static void draw_legend(const ChartDrawing *drawing)
{
    u64 kinds = 0;
    FOR_EACH(ChartLane, lane, drawing->chart->lanes)
        FOR_EACH(Bar, bar, lane->bars)
            kinds |= BIT(bar->kind);
    double x = MARGIN;
    for (BarKind kind = 0; kind < BAR_KINDS; kind++) {
        if (!(kinds & BIT(kind)))
            continue;
        g_string_printf(drawing->text, "k%d", kind);
        svg_begin_rect(drawing->out, drawing->text->str, x, 38, 10, 10);
        text_add(drawing->out, "/>");
        svg_write_text(drawing->out, "legend", x + 14, 47, bar_styles[kind].name);
        x += 28 + (CHARACTER_WIDTH - 1) * (double)strlen(bar_styles[kind].name);
    }
}

static void draw_heading(const ChartDrawing *drawing, int height)
{
    GString *out = drawing->out;
    const u64 width = MAX(CHART_LABEL_WIDTH + drawing->width + MARGIN, LEGEND_WIDTH);
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg class=\"timechart\" xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRIu64 "\" "
        "height=\"%d\" viewBox=\"0 0 %" PRIu64
        " %d\" font-family=\"sans-serif\" font-size=\"11\">\n"
        "<style>\n.title { font-size: 15px }\n.note { fill: #5c6573 }\n"
        ".on { pointer-events: none }\n.track { fill: #f3f4f6 }\n"
        ".grid { fill: #1b1f26; opacity: 0.2; pointer-events: none }\n"
        ".wakeup { fill: none; stroke: #1b1f26; stroke-width: 0.6; opacity: 0.5 }\n",
        width, height, width, height);
    for (BarKind kind = 0; kind < BAR_KINDS; kind++)
        g_string_append_printf(out, ".k%d { fill: %s }\n", kind, bar_styles[kind].colour);
    text_add(out, "</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    g_autofree char *name =
        g_path_get_basename(reader_path(drawing->chart->history->state.session->reader));
    GString *title = g_string_truncate(drawing->text, 0);
    text_untrusted(title, name);
    text_duration_in_words(g_string_append(title, ": "), drawing->span);
    text_time(g_string_append(title, " from "), drawing->first, 0, false);
    svg_write_text(out, "title", MARGIN, 24, title->str);
    draw_legend(drawing);
}

static GPtrArray *notes_of(const ChartDrawing *drawing, guint arrows)
{
    GPtrArray *notes = timechart_notes(drawing->chart);
    GString *text = g_string_assign(drawing->text, "Bars shorter than ");
    text_duration_in_words(text, drawing->step);
    text_add(text,
             " are merged, and their share of the time is their height (see --time and --html).");
    if (drawing->step)
        g_ptr_array_add(notes, g_strdup(text->str));
    if (arrows > MOST_WAKEUPS)
        g_ptr_array_add(
            notes, g_strdup_printf(
                       "Of %u wake-ups among these threads, the %d with the longest delays have "
                       "arrows.",
                       arrows, MOST_WAKEUPS));
    const u64 lost = record_stats_lost(&drawing->chart->history->state.session->stats);
    if (lost)
        g_ptr_array_add(
            notes, g_strdup_printf("The recording lost %" PRIu64 " event%s.", lost, plural(lost)));
    return notes;
}

void timechart_svg_write(const Timechart *chart, u64 width, Terminal *terminal)
{
    g_autoptr(GString) out = g_string_new(NULL), text = g_string_new(NULL);
    g_autoptr(GArray) tops = place_lanes(chart), boxes = ARRAY_OF(Box);
    const u64 span = MAX(chart->history->last - chart->history->first, 1);
    const ChartDrawing drawing = {
        .chart = chart,
        .first = chart->history->first,
        .span = span,
        .width = width,
        .step = boxes_choose_step(chart, span / width / FINEST_STEPS_IN_A_PIXEL, MOST_BOXES),
        .tops = tops,
        .out = out,
        .text = text};
    g_autoptr(GArray) arrows = wakeup_arrows_find(&drawing);
    g_autoptr(GPtrArray) notes = notes_of(&drawing, arrows->len);
    const int bottom = g_array_index(tops, int, tops->len - 1);
    draw_heading(&drawing, bottom + LINE * (int)notes->len + MARGIN);
    for (guint i = 0; i < chart->lanes->len && terminal_write_if_full(terminal, out); i++)
        draw_lane(&drawing, &g_array_index(chart->lanes, ChartLane, i), g_array_index(tops, int, i),
                  boxes);
    draw_axis(&drawing, bottom);
    for (guint i = 0; i < MIN(arrows->len, MOST_WAKEUPS); i++)
        wakeup_arrow_draw(&drawing, &g_array_index(arrows, WakeupArrow, i));
    for (guint i = 0; i < notes->len; i++)
        svg_write_text(out, "note", MARGIN, bottom + LINE * (i + 1.0), notes->pdata[i]);
    text_add(out, "</svg>\n");
    terminal_write(terminal, out);
}

#include "ui/timechart/timechart_svg.h"

#include "ui/short_name.h"
#include "ui/time_axis.h"
#include "ui/timechart/bar_text.h"
#include "ui/timechart/box_title.h"
#include "ui/xml_text.h"

const OutputKind kind_timechart = {
    .name = "a timechart",
    /* perf's is the second. */
    .start = "<\\?xml .*\\n<svg class=\"timechart\"|<\\?xml (?s:.*?)rect\\.process +\\{"};

/* In pixels. */
enum { LABEL_WIDTH = 170, MARGIN = 10, LINE = 18, LANES_TOP = 84, CHARACTER_WIDTH = 7 };
enum { TICK_SPACING = 90, LANE_GAP = 3, SECTION_GAP = 14, LEGEND_WIDTH = 760 };
#define NARROWEST 0.25

/* This many boxes take about 6 MB. */
enum { MOST_BOXES = 40000, FINEST_STEPS_IN_A_PIXEL = 8, MOST_WAKEUPS = 300 };

typedef struct {
    const Timechart *chart;
    u64 first, span, width;
    u64 step;     /* see boxes_of */
    GArray *tops; /* int: of each lane, and then of the notes */
    GString *out, *text;
} Drawing;

static int lane_height(const ChartLane *lane)
{
    return lane->kind == LANE_IO ? 28 : lane->kind == LANE_CPU ? 20 : 14;
}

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

static double x_of(const Drawing *drawing, u64 time)
{
    const double share = (double)time_between(drawing->first, time) / (double)drawing->span;
    return LABEL_WIDTH + share * (double)drawing->width;
}

static void write_number(GString *out, const char *attribute, double value)
{
    text_char(out, ' ');
    text_add(out, attribute);
    text_decimal(g_string_append(out, "=\""), value, 2);
    text_char(out, '"');
}

/* Leaves the element open. */
static void begin_rect(GString *out, const char *class, double x, double y, double width,
                       double height)
{
    g_string_append_printf(out, "<rect class=\"%s\"", class);
    write_number(out, "x", x);
    write_number(out, "y", y);
    write_number(out, "width", width);
    write_number(out, "height", height);
}

static void write_text(GString *out, const char *class, double x, double y, const char *text)
{
    g_string_append_printf(out, "<text class=\"%s\"", class);
    write_number(out, "x", x);
    write_number(out, "y", y);
    xml_text_write(g_string_append_c(out, '>'), text);
    text_add(out, "</text>\n");
}

/* Ends an open element, with the drawing's text as its title. */
static void end_with_title(const Drawing *drawing, const char *element)
{
    xml_text_write(g_string_append(drawing->out, "><title>"), drawing->text->str);
    g_string_append_printf(drawing->out, "</title></%s>\n", element);
}

static void draw_box(const Drawing *drawing, const ChartLane *lane, int top, const Box *box)
{
    GString *out = drawing->out;
    const double x = x_of(drawing, box->start), width = x_of(drawing, box->end) - x;
    const int height = lane_height(lane);
    char class[8];
    g_snprintf(class, sizeof class, "k%d", box->kind);
    begin_rect(out, class, x, top + box->top * height, MAX(width, NARROWEST), box->height * height);
    const Bar *bar = box->bar;
    const char *comm =
        bar && bar_is_running(bar) && lane->kind == LANE_CPU ? bar->slice->task->comm : NULL;
    if (comm && bar->kind == BAR_RUNNING)
        g_string_append_printf(out, " style=\"fill:hsl(%u,55%%,68%%)\"",
                               (unsigned)(g_str_hash(comm) * GOLDEN_RATIO >> 32) % 270);
    box_write_title(box, g_string_truncate(drawing->text, 0));
    end_with_title(drawing, "rect");

    const int room = (int)width / CHARACTER_WIDTH - 1;
    GString *label = g_string_truncate(drawing->text, 0);
    if (comm && room >= 3)
        short_name_write(comm, room, "…", label);
    else if (bar && bar->kind == BAR_FREQUENCY && room >= (int)strlen("9999 MHz"))
        bar_write_value(bar, label);
    if (label->len)
        write_text(out, "on", x + 3, top + height / 2.0 + 4, label->str);
}

static void draw_lane(const Drawing *drawing, const ChartLane *lane, int top, GArray *boxes)
{
    GString *out = drawing->out;
    text_add(out, "<g class=\"lane\">\n");
    lane_write_label(lane, g_string_truncate(drawing->text, 0));
    write_text(out, lane->comm || lane->kind == LANE_CPU ? "label" : "label note", MARGIN,
               top + lane_height(lane) / 2.0 + 4, drawing->text->str);
    begin_rect(out, "track", LABEL_WIDTH, top, (double)drawing->width, lane_height(lane));
    text_add(out, "/>\n");
    boxes_of(lane, drawing->step, boxes);
    FOR_EACH(Box, box, boxes)
        draw_box(drawing, lane, top, box);
    text_add(out, "</g>\n");
}

typedef struct {
    const CpuSlice *woken;
    int from, to;
} WakeupArrow;

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(((const WakeupArrow *)b)->woken->delay, ((const WakeupArrow *)a)->woken->delay);
}

/* A WakeupArrow for each wake-up of one task with a lane by another, those with the longest delay
 * first.
 */
static GArray *find_arrows(const Drawing *drawing)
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

static void draw_arrow(const Drawing *drawing, const WakeupArrow *arrow)
{
    GString *out = drawing->out;
    const int back = arrow->from < arrow->to ? -4 : 4;
    text_add(out, "<path class=\"wakeup\" d=\"M");
    text_decimal(out, x_of(drawing, arrow->woken->wakeup.time), 2);
    g_string_append_printf(out, " %dV%dm-2 %dl2 %dl2 %d\"", arrow->from, arrow->to, back, -back,
                           back);
    wakeup_write_title(arrow->woken, g_string_truncate(drawing->text, 0));
    end_with_title(drawing, "path");
}

static void draw_axis(const Drawing *drawing, int bottom)
{
    const u64 step = round_duration(drawing->span / MAX(drawing->width / TICK_SPACING, 1));
    for (u64 tick = 0; tick <= drawing->span / step; tick++) {
        const double x = x_of(drawing, drawing->first + tick * step);
        begin_rect(drawing->out, "grid", x, LANES_TOP - LINE, 0.5, bottom - LANES_TOP + LINE);
        text_add(drawing->out, "/>\n");
        g_string_assign(drawing->text, tick ? "" : "0");
        if (tick)
            text_duration_in_words(drawing->text, tick * step);
        if (x + CHARACTER_WIDTH * (double)drawing->text->len < LABEL_WIDTH + (double)drawing->width)
            write_text(drawing->out, "note", x + 3, LANES_TOP - 6, drawing->text->str);
    }
}

static void draw_legend(const Drawing *drawing)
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
        begin_rect(drawing->out, drawing->text->str, x, 38, 10, 10);
        text_add(drawing->out, "/>");
        write_text(drawing->out, "legend", x + 14, 47, bar_styles[kind].name);
        x += 28 + (CHARACTER_WIDTH - 1) * (double)strlen(bar_styles[kind].name);
    }
}

static void draw_heading(const Drawing *drawing, int height)
{
    GString *out = drawing->out;
    const u64 width = MAX(LABEL_WIDTH + drawing->width + MARGIN, LEGEND_WIDTH);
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
    write_text(out, "title", MARGIN, 24, title->str);
    draw_legend(drawing);
}

static GPtrArray *notes_of(const Drawing *drawing, guint arrows)
{
    GPtrArray *notes = timechart_notes(drawing->chart);
    GString *text = g_string_assign(drawing->text, "Bars shorter than ");
    text_duration_in_words(text, drawing->step);
    text_add(text,
             " are merged, and their share of the time is their height (see --time and --html).");
    if (drawing->step)
        g_ptr_array_add(notes, g_strdup(text->str));
    if (arrows > MOST_WAKEUPS)
        g_ptr_array_add(notes,
                        g_strdup_printf("Of %u wake-ups, the %d with the longest delays have "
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
    const Drawing drawing = {
        .chart = chart,
        .first = chart->history->first,
        .span = span,
        .width = width,
        .step = boxes_choose_step(chart, span / width / FINEST_STEPS_IN_A_PIXEL, MOST_BOXES),
        .tops = tops,
        .out = out,
        .text = text};
    g_autoptr(GArray) arrows = find_arrows(&drawing);
    g_autoptr(GPtrArray) notes = notes_of(&drawing, arrows->len);
    const int bottom = g_array_index(tops, int, tops->len - 1);
    draw_heading(&drawing, bottom + LINE * (int)notes->len + MARGIN);
    for (guint i = 0; i < chart->lanes->len && terminal_write_if_full(terminal, out); i++)
        draw_lane(&drawing, &g_array_index(chart->lanes, ChartLane, i), g_array_index(tops, int, i),
                  boxes);
    draw_axis(&drawing, bottom);
    for (guint i = 0; i < MIN(arrows->len, MOST_WAKEUPS); i++)
        draw_arrow(&drawing, &g_array_index(arrows, WakeupArrow, i));
    for (guint i = 0; i < notes->len; i++)
        write_text(out, "note", MARGIN, bottom + LINE * (i + 1.0), notes->pdata[i]);
    text_add(out, "</svg>\n");
    terminal_write(terminal, out);
}

#include "ui/tui/callers/call_table.h"

#include "fields/place_text.h"

enum { SHARE_WIDTH = 8, AMOUNT_WIDTH = 11, GAP = 2 };
enum { NARROWEST_NAME = 16, WIDEST_NAME = 90, WIDEST_BINARY = 24 };

const char *call_name(const FunctionCall *call)
{
    return call->other                   ? call->other->name
           : call->kind == CALL_OWN_CODE ? "(its own code)"
                                         : "(not in the stack)";
}

static const char *remark_on(const FunctionCall *call)
{
    const Symbol *symbol = call->other ? call->other->place->scope.symbol : NULL;
    if (symbol && symbol->is_inlined)
        return call->is_recursive ? " (inlined, recursive)" : " (inlined)";
    return call->is_recursive ? " (recursive)" : "";
}

static void write_source_line(const FunctionCall *call, GString *out)
{
    if (call->file)
        place_write_line(&(Place){.location = call->site->location,
                                  .scope = {.file = call->file, .line = call->line}},
                         false, out);
}

/* The names matter most, then the lines, and the binaries are shown only if there is room. */
void call_table_fit(CallTable *rows, int width)
{
    int names = NARROWEST_NAME, lines = 0, binaries = 0;
    g_autoptr(GString) line = g_string_new(NULL);
    const GArray *lists[] = {rows->calls->callers, rows->calls->callees};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(FunctionCall, call, lists[i]) {
            write_source_line(call, g_string_truncate(line, 0));
            names = MAX(names, text_width(call_name(call)) + text_width(remark_on(call)));
            lines = MAX(lines, line->len ? MAX(text_width(line->str), text_width("Called at")) : 0);
            binaries =
                MAX(binaries, call->other ? text_width(place_binary_name(call->other->place)) : 0);
        }
    }
    int room = width - SHARE_WIDTH * (1 + rows->shows_waits) - AMOUNT_WIDTH - GAP;
    rows->line_width = MIN(lines, MAX(room - GAP - names, room * 2 / 5));
    room -= rows->line_width ? rows->line_width + GAP : 0;
    rows->name_width = MAX(MIN(MIN(names, WIDEST_NAME), room), NARROWEST_NAME);
    binaries = MIN(binaries, WIDEST_BINARY);
    rows->binary_width = room - rows->name_width - GAP >= binaries ? binaries : 0;
}

static void write_amount(const HistogramTable *table, u64 period, GString *out)
{
    if (table_is_of_time(table))
        text_duration(out, period);
    else
        text_unsigned(out, period, 0);
}

/* A file's name loses its start, so that the line's number stays. */
static void write_end_of(const char *text, int width, GString *out)
{
    const size_t start = out->len;
    const bool is_cut = text_width(text) > width;
    while (*text && text_width(text) > width - is_cut)
        text = g_utf8_next_char(text);
    g_string_append_printf(out, "%s%s", is_cut ? "…" : "", text);
    text_align(out, start, -width);
}

void call_table_write_row(const CallTable *rows, const FunctionCall *call, StyledLine *line)
{
    GString *out = line->text;
    const double share = percent_of(call->weight.period, rows->calls->total.period);
    text_percent(out, share, SHARE_WIDTH);
    line_paint(line, style_of_share(share));
    g_autoptr(GString) cell = g_string_new(NULL);
    write_amount(rows->table, call->weight.period, cell);
    text_padded(out, cell->str, AMOUNT_WIDTH);
    if (rows->shows_waits)
        text_percent(out, percent_of(call->waited, call->weight.period), SHARE_WIDTH);
    text_repeat(out, ' ', GAP);

    const int name_end = text_width(out->str) + rows->name_width;
    short_names_write(rows->names, call_name(call),
                      MAX(rows->name_width - text_width(remark_on(call)), NARROWEST_NAME / 2), out);
    line_paint(line, STYLE_PLAIN);
    text_add(out, remark_on(call));
    line_paint(line, STYLE_FAINT);
    text_repeat(out, ' ', MAX(name_end - text_width(out->str), 0) + GAP);
    if (rows->line_width) {
        write_source_line(call, g_string_truncate(cell, 0));
        write_end_of(cell->str, rows->line_width, out);
        text_repeat(out, ' ', GAP);
        line_paint(line, STYLE_SOURCE);
    }
    if (rows->binary_width && call->other)
        short_name_write(place_binary_name(call->other->place), rows->binary_width, "…", out);
    line_paint(line, STYLE_FAINT);
}

void call_table_write_headings(const CallTable *rows, const char *list_name, StyledLine *line)
{
    GString *out = line->text;
    text_padded(out, "Share", SHARE_WIDTH);
    text_padded(out, table_is_of_time(rows->table) ? "Time" : "Events", AMOUNT_WIDTH);
    if (rows->shows_waits)
        text_padded(out, "Waiting", SHARE_WIDTH);
    text_repeat(out, ' ', GAP);
    text_padded(out, list_name, -rows->name_width - GAP);
    if (rows->line_width)
        text_padded(out, "Called at", -rows->line_width - GAP);
    text_add(out, rows->binary_width ? "Binary" : "");
    line_paint(line, STYLE_STRONG);
}

void call_table_write_title(const CallTable *rows, const char *name, int width, StyledLine *line)
{
    const Weight total = rows->calls ? rows->calls->total : (Weight){0};
    g_autoptr(GString) sums = g_string_new(total.samples ? ": " : ": no samples");
    if (total.samples) {
        write_amount(rows->table, total.period, sums);
        g_string_truncate(sums, strlen(g_strchomp(sums->str)));
        text_add(sums, table_is_of_time(rows->table) ? ", " : " events, ");
        text_percent(sums, percent_of(total.period, rows->table->totals[0]), 0);
        g_string_append_printf(sums, " of all, %" PRIu64 " sample%s", total.samples,
                               plural(total.samples));
    }
    short_name_write(name, MAX(width - (int)sums->len, NARROWEST_NAME), "…", line->text);
    line_paint(line, STYLE_STRONG);
    text_add(line->text, sums->str);
}

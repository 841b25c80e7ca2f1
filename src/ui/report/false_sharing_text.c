#include "ui/report/false_sharing_text.h"

#include "fields/place_text.h"
#include "ui/grid.h"
#include "ui/report/report_heading.h"
#include "ui/short_name.h"

enum { MOST_NAMES = 4, SYMBOL_WIDTH = 40, MOST_UNKNOWN_PERCENT = 25 };

static const char *const kind_names[] = {
    [SHARING_UNKNOWN] = "unknown",    [SHARING_FALSE] = "false sharing",
    [SHARING_TRUE] = "true sharing",  [SHARING_BOTH] = "true and false sharing",
    [SHARING_NONE] = "no contention",
};

const char *sharing_access_name(const Traffic *traffic)
{
    return traffic->locked    ? "locked"
           : !traffic->stores ? "read"
           : traffic->loads   ? "read, write"
                              : "write";
}

/* Each once. Free only the array. */
static GPtrArray *data_names(const SharedLine *line)
{
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH(Side, side, line->sides) {
        const char *name = side->tally->datum->exact_name;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

static void write_data_names(const SharedLine *line, GString *out)
{
    g_autoptr(GPtrArray) names = data_names(line);
    for (guint i = 0; i < MIN(names->len, MOST_NAMES); i++)
        g_string_append_printf(out, i ? ", %s" : "%s", (const char *)names->pdata[i]);
    if (names->len > MOST_NAMES)
        g_string_append_printf(out, " and %u more", names->len - MOST_NAMES);
}

static void add_snoops(const Sharing *sharing, const Traffic *traffic, Grid *grid)
{
    if (sharing->is_estimate)
        return;
    text_unsigned(grid_figure(grid, "LclHitm"), traffic->snoops[SNOOP_LOCAL], 0);
    text_unsigned(grid_figure(grid, "RmtHitm"), traffic->snoops[SNOOP_REMOTE], 0);
    if (sharing->traffic.snoops[SNOOP_PEER])
        text_unsigned(grid_figure(grid, "Peer"), traffic->snoops[SNOOP_PEER], 0);
    text_unsigned(grid_figure(grid, "Cycles"), traffic->load_cycles / MAX(traffic->loads, 1), 0);
}

GPtrArray *sharing_line_rows(const Sharing *sharing)
{
    g_auto(Grid) grid;
    grid_init(&grid);
    FOR_EACH(SharedLine, line, sharing->lines) {
        text_unsigned(grid_figure(&grid, "Index"), grid.rows, 0);
        text_percent(grid_figure(&grid, "Contended"),
                     percent_of(line->traffic.weight, sharing->whole), 0);
        text_add(grid_text(&grid, "Kind"), kind_names[line->kind]);
        g_string_printf(grid_figure(&grid, "Cacheline"), "0x%" PRIx64, line->address);
        text_unsigned(grid_figure(&grid, "Samples"), line->traffic.samples, 0);
        add_snoops(sharing, &line->traffic, &grid);
        text_unsigned(grid_figure(&grid, "Threads"), line->thread_count, 0);
        write_data_names(line, grid_text(&grid, "Data"));
        grid_end_row(&grid);
    }
    return grid_lines(&grid);
}

static void add_code(const Sharing *sharing, const Side *side, const SharingLayout *layout,
                     ShortNames *names, Grid *grid)
{
    const Place *place = &side->place;
    const bool by_code = sharing_splits_by_code(sharing);
    if (by_code && layout->shows_source)
        place_write_line(place, layout->full_source_path, grid_text(grid, "Source:Line"));
    if (by_code) {
        GString *cell = grid_text(grid, "Symbol");
        short_names_write(names, place->scope.symbol ? place_function_name(place) : "",
                          layout->shows_whole_symbols ? G_MAXINT : SYMBOL_WIDTH, cell);
        if (place->scope.symbol && sharing_splits_by(sharing, SIDE_BY_INSTRUCTION))
            g_string_append_printf(cell, "+0x%" PRIx64, place_symbol_offset(place));
        else if (!place->scope.symbol)
            g_string_printf(cell, "0x%" PRIx64, place->frame.offset);
    }
    if (by_code || sharing_splits_by(sharing, SIDE_BY_BINARY))
        text_add(grid_text(grid, "Shared Object"), place_binary_name(place));
}

GPtrArray *sharing_side_rows(const Sharing *sharing, const SharedLine *line,
                             const SharingLayout *layout)
{
    g_auto(Grid) grid;
    grid_init(&grid);
    g_autoptr(ShortNames) names = short_names_new("...");
    FOR_EACH(Side, side, line->sides)
        if (side->place.scope.symbol)
            short_names_add(names, place_function_name(&side->place));
    FOR_EACH(Side, side, line->sides) {
        const Context *context = side->tally->context;
        text_percent(grid_figure(&grid, "Of line"),
                     percent_of(side->traffic.weight, line->traffic.weight), 0);
        g_string_printf(grid_figure(&grid, "Offset"), "0x%x", side->offset);
        if (sharing->is_estimate)
            text_unsigned(grid_figure(&grid, "Size"), side->size, 0);
        text_add(grid_text(&grid, "Data"), side->tally->datum->exact_name);
        text_add(grid_text(&grid, "Access"), sharing_access_name(&side->traffic));
        text_unsigned(grid_figure(&grid, "Samples"), side->traffic.samples, 0);
        add_snoops(sharing, &side->traffic, &grid);
        text_unsigned(grid_figure(&grid, "CPUs"), side->cpu_count, 0);
        if (sharing_splits_by(sharing, SIDE_BY_PID))
            text_signed(grid_figure(&grid, "Pid"), context->pid, 0);
        if (sharing_splits_by(sharing, SIDE_BY_TID))
            g_string_printf(grid_text(&grid, "Tid:Command"), "%d:%s", context->tid,
                            context->comm ?: "");
        add_code(sharing, side, layout, names, &grid);
        grid_end_row(&grid);
    }
    return grid_lines(&grid);
}

void sharing_write_summary(const Sharing *sharing, GString *out)
{
    static const char *const snoops[SNOOP_KINDS] = {"total HITMs", "local HITMs", "remote HITMs",
                                                    "peer snoops"};
    if (!sharing->is_estimate && !sharing->traffic.loads) {
        text_add(out, "Cannot tell: no load was sampled, and only loads show contention.");
    } else if (!sharing->traffic.contended && !sharing->whole) {
        text_add(out, "No cache line is contended.");
    } else if (!sharing->is_estimate) {
        g_string_append_printf(out, "Cache lines by their share of %" PRIu64 " %s.", sharing->whole,
                               snoops[sharing->options.snoop.keys[0]]);
    } else if (sharing->lines->len) {
        text_add(out, "An estimated ");
        text_percent(out, percent_of(sharing->traffic.weight, sharing->whole), 0);
        text_add(out, " of the time went on contended cache lines.");
    } else if (sharing_unknown_percent(sharing) > MOST_UNKNOWN_PERCENT) {
        text_add(out, "Cannot tell: no contention was seen, but ");
        text_percent(out, sharing_unknown_percent(sharing), 0);
        text_add(out, " of the time has no known address");
        text_add(out, sharing->period_by_certainty[ADDRESS_AFTER_JOIN] ? " (try --guess-previous)."
                                                                       : ".");
    } else {
        text_add(out, "No cache line is contended, as far as this estimate can tell.");
    }
}

void sharing_write_verdict(const Sharing *sharing, const SharedLine *line, GString *out)
{
    static const char *const meanings[] = {
        [SHARING_UNKNOWN] =
            "the other side was not sampled (record both loads and stores, for longer)",
        [SHARING_FALSE] = "threads use different bytes of it",
        [SHARING_TRUE] = "threads use the same bytes (write less often, or give each its own copy)",
        [SHARING_BOTH] = "threads use the same bytes, and others beside them",
        [SHARING_NONE] = "its threads only read it, or took turns",
    };
    g_string_append_printf(out, "0x%" PRIx64 ": %s: %s", line->address, kind_names[line->kind],
                           meanings[line->kind]);
    if (line->kind == SHARING_FALSE || line->kind == SHARING_BOTH)
        g_string_append_printf(out, " (pad or align them %u bytes apart)", sharing->line_size);
}

static void write_totals(const Sharing *sharing, GString *out)
{
    const Traffic *all = &sharing->traffic;
    const struct {
        const char *label;
        u64 count;
        bool needs_hardware;
    } totals[] = {
        {"Total records", all->samples},
        {"Load Operations", all->loads},
        {"Store Operations", all->stores},
        {"Locked Load/Store Operations", all->locked},
        {"Load Local HITM", all->snoops[SNOOP_LOCAL], true},
        {"Load Remote HITM", all->snoops[SNOOP_REMOTE], true},
        {"Load HIT Peer", all->snoops[SNOOP_PEER], true},
        {"Total Shared Cache Lines", sharing->shared_count},
        {"Total Lost Samples", record_stats_lost(&sharing->profile->session->stats)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        g_string_append_printf(out, "# %-28s : ", totals[i].label);
        if (totals[i].needs_hardware && sharing->is_estimate)
            text_padded(out, "N/A", 10);
        else
            text_unsigned(out, totals[i].count, 10);
        text_char(out, '\n');
    }
    if (sharing->is_estimate) {
        estimate_write_shares(sharing->period_by_certainty, g_string_append(out, "# "));
        text_char(out, '\n');
    }
}

static void write_rows(GPtrArray *rows, GString *out)
{
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(out, "%s %s\n", i ? " " : "#", (const char *)rows->pdata[i]);
    g_ptr_array_unref(rows);
}

void sharing_text_write(const Sharing *sharing, const SharingLayout *layout, GString *out)
{
    write_totals(sharing, out);
    if (layout->only_totals)
        return;
    sharing_write_summary(sharing, g_string_append_c(out, '\n'));
    text_add(out, sharing->lines->len ? "\n\n" : "\n");
    write_rows(sharing_line_rows(sharing), out);
    for (guint i = 0; i < sharing->lines->len; i++) {
        const SharedLine *line = &g_array_index(sharing->lines, SharedLine, i);
        g_string_append_printf(out, "\nLine %u, ", i);
        sharing_write_verdict(sharing, line, out);
        text_char(out, '\n');
        write_rows(sharing_side_rows(sharing, line, layout), out);
    }
}

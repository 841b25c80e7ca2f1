#include "ui/report/false_sharing_table.h"

#include "fields/place_text.h"
#include "profile/false_sharing/side_types.h"
#include "ui/report/false_sharing_graphs.h"
#include "ui/report/false_sharing_nodes.h"
#include "ui/short_name.h"
#include "ui/table/printer.h"

enum { MOST_NAMES = 4, SYMBOL_WIDTH = 40 };

typedef enum {
    END,
    /* Of a cache line. */
    INDEX,
    SHARE_OF_ALL,
    KIND,
    ADDRESS,
    THREADS,
    /* Of a side. */
    SHARE_OF_LINE,
    OFFSET,
    SIZE,
    ACCESS,
    CPUS,
    PID,
    TID,
    COMM,
    DSO,
    CODE,
    SYMBOL,
    SOURCE_FILE,
    SOURCE_LINE,
    DATA_TYPE,
    NODES,
    /* Of either. */
    DATA,
    SAMPLES,
    CONTENDED,
    LOADS,
    STORES,
    LOCKED,
    LOCAL_HITM,
    REMOTE_HITM,
    PEER,
    CYCLES,
} SharingColumn;

static const TableColumn columns[] = {
    [INDEX] = {"Index"},
    [SHARE_OF_ALL] = {"Contended", "percent", .unit = COLUMN_PERCENT},
    [KIND] = {"Kind", "sharing", -1},
    [ADDRESS] = {"Cacheline", "address", .unit = COLUMN_HEX},
    [THREADS] = {"Threads", "threads"},
    [SHARE_OF_LINE] = {"Of line", .unit = COLUMN_PERCENT},
    [OFFSET] = {"Offset", "offset"},
    [SIZE] = {"Size", "size", .null_text = "0"},
    [ACCESS] = {"Access", "access", -1},
    [CPUS] = {"CPUs", "cpus"},
    [PID] = {"Pid", "pid"},
    [TID] = {"Tid:Command", "tid", -1},
    [COMM] = {NULL, "comm"},
    [DSO] = {"Shared Object", "dso", -1},
    [CODE] = {NULL, "code", .unit = COLUMN_HEX},
    [SYMBOL] = {"Symbol", "symbol", -1},
    [SOURCE_FILE] = {NULL, "file"},
    [SOURCE_LINE] = {"Source:Line", "line", -1},
    [DATA_TYPE] = {"Data Type", "data_type", -1},
    [NODES] = {NULL, "nodes", -1},
    [DATA] = {"Data", "data", -1},
    [SAMPLES] = {"Samples", "samples"},
    [CONTENDED] = {NULL, "contended"},
    [LOADS] = {NULL, "loads"},
    [STORES] = {NULL, "stores"},
    [LOCKED] = {NULL, "locked"},
    [LOCAL_HITM] = {"LclHitm", "local_hitm"},
    [REMOTE_HITM] = {"RmtHitm", "remote_hitm"},
    [PEER] = {"Peer", "peer"},
    [CYCLES] = {"Cycles", "load_cycles"},
};

/* Text has its columns in another order than CSV and JSON. */
#define SNOOPS LOCAL_HITM, REMOTE_HITM, PEER, CYCLES
#define TRAFFIC SHARE_OF_ALL, SAMPLES, CONTENDED, LOADS, STORES, LOCKED, SNOOPS
static const SharingColumn line_text[] = {INDEX,  SHARE_OF_ALL, KIND, ADDRESS, SAMPLES,
                                          SNOOPS, THREADS,      DATA, END};
static const SharingColumn side_text[] = {
    SHARE_OF_LINE, OFFSET, SIZE, DATA,        DATA_TYPE, ACCESS, SAMPLES, SNOOPS,
    CPUS,          PID,    TID,  SOURCE_LINE, SYMBOL,    DSO,    NODES,   END};
static const SharingColumn line_keys[] = {ADDRESS, KIND, THREADS, TRAFFIC, END};
static const SharingColumn side_keys[] = {
    OFFSET, SIZE,   DATA,        ACCESS,      CPUS,    PID,       TID,   COMM, DSO,
    CODE,   SYMBOL, SOURCE_FILE, SOURCE_LINE, TRAFFIC, DATA_TYPE, NODES, END};
static const SharingColumn total_keys[] = {TRAFFIC, END};

typedef struct {
    const Sharing *sharing;
    const SharingLayout *layout;
    TableOutput *output;
    ShortNames *names; /* of the functions in the table of sides, in text */
    bool hides_types;
} SharingTables;

static TablePrinter *new_table(const SharingTables *tables, const TableStyle *style,
                               const SharingColumn *order)
{
    const Sharing *sharing = tables->sharing;
    const bool is_text = tables->output->format == TABLE_TEXT;
    const bool hides_snoops = is_text && sharing->is_estimate;
    const bool by_code = sharing_splits_by_code(sharing);
    const bool by_tid = sharing_splits_by(sharing, SIDE_BY_TID);
    const bool is_hidden[G_N_ELEMENTS(columns)] = {
        [SIZE] = is_text && !sharing->is_estimate,
        [PID] = !sharing_splits_by(sharing, SIDE_BY_PID) && (is_text || !by_tid),
        [TID] = !by_tid,
        [COMM] = !by_tid,
        [DSO] = !by_code && !sharing_splits_by(sharing, SIDE_BY_BINARY),
        [CODE] = !by_code,
        [SYMBOL] = !by_code,
        [SOURCE_FILE] = !by_code,
        [SOURCE_LINE] = !by_code || (is_text && !tables->layout->shows_source),
        [DATA_TYPE] = !by_code || tables->hides_types,
        [NODES] = !sharing->has_several_nodes && !tables->layout->nodes,
        [LOCAL_HITM] = hides_snoops,
        [REMOTE_HITM] = hides_snoops,
        [PEER] = hides_snoops || (is_text && !sharing->traffic.snoops[SNOOP_PEER]),
        [CYCLES] = hides_snoops,
    };
    TablePrinter *printer = printer_new(tables->output, style);
    for (; *order; order++) {
        TableColumn column = columns[*order];
        if (*order == NODES)
            column.heading = sharing_nodes_heading(sharing, tables->layout->nodes);
        if (!is_hidden[*order])
            printer_add_column(printer, *order, &column);
    }
    return printer;
}

static void set_traffic(const SharingTables *tables, const AccessCounts *traffic,
                        TablePrinter *printer)
{
    printer_set_real(printer, SHARE_OF_ALL, percent_of(traffic->weight, tables->sharing->whole), 2);
    printer_set_unsigned(printer, SAMPLES, traffic->samples);
    printer_set_unsigned(printer, CONTENDED, traffic->contended);
    printer_set_unsigned(printer, LOADS, traffic->loads);
    printer_set_unsigned(printer, STORES, traffic->stores);
    printer_set_unsigned(printer, LOCKED, traffic->locked);
    printer_set_unsigned(printer, LOCAL_HITM, traffic->snoops[SNOOP_LOCAL]);
    printer_set_unsigned(printer, REMOTE_HITM, traffic->snoops[SNOOP_REMOTE]);
    printer_set_unsigned(printer, PEER, traffic->snoops[SNOOP_PEER]);
    /* Text has the mean of a load, and the others have the sum. */
    printer_set_unsigned(printer, CYCLES,
                         traffic->load_cycles /
                             (tables->output->format ? 1 : MAX(traffic->loads, 1)));
    for (SharingColumn id = LOCAL_HITM; tables->sharing->is_estimate && id <= CYCLES; id++)
        printer_set_null(printer, id);
}

static void write_data_names(const SharedLine *line, GString *out)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(SharingSide, side, line->sides) {
        const char *name = side->tally->named_access->exact_name;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    for (guint i = 0; i < MIN(names->len, MOST_NAMES); i++)
        g_string_append_printf(out, i ? ", %s" : "%s", (const char *)names->pdata[i]);
    if (names->len > MOST_NAMES)
        g_string_append_printf(out, " and %u more", names->len - MOST_NAMES);
}

static void set_line(const SharingTables *tables, guint index, TablePrinter *printer)
{
    const SharedLine *line = &g_array_index(tables->sharing->lines, SharedLine, index);
    printer_set_unsigned(printer, INDEX, index);
    const SharingWords *kind = &sharing_words[line->kind];
    printer_set_text(printer, KIND, tables->output->format ? kind->value : kind->name);
    printer_set_unsigned(printer, ADDRESS, line->address);
    printer_set_unsigned(printer, THREADS, line->thread_count);
    if (printer_shows(printer, DATA))
        write_data_names(line, printer_compose(printer, DATA));
    set_traffic(tables, &line->traffic, printer);
}

static const char *access_name(const AccessCounts *traffic)
{
    return traffic->locked    ? "locked"
           : !traffic->stores ? "read"
           : traffic->loads   ? "read, write"
                              : "write";
}

static void set_type_and_nodes(const SharingTables *tables, const SharingSide *side,
                               TablePrinter *printer)
{
    const DataAccess access = printer_shows(printer, DATA_TYPE)
                                  ? sharing_side_access(tables->sharing, side)
                                  : (DataAccess){0};
    if (access.type)
        data_access_write_offset(&access, NULL, printer_compose(printer, DATA_TYPE));
    else
        printer_set_null(printer, DATA_TYPE);
    if (!printer_shows(printer, NODES))
        return;
    if (tables->output->format == TABLE_TEXT)
        sharing_nodes_write(side, tables->layout->nodes, printer_compose(printer, NODES));
    else
        printer_set_json(printer, NODES, sharing_nodes_json(side));
}

/* Text joins or shortens some of a side's values. */
static void compose_side(const SharingTables *tables, const SharingSide *side,
                         TablePrinter *printer)
{
    const SampleContext *context = side->tally->context;
    const Place *place = &side->place;
    g_string_printf(printer_compose(printer, OFFSET), "0x%x", side->offset);
    g_string_printf(printer_compose(printer, TID), "%d:%s", context->tid, context->comm ?: "");
    if (printer_shows(printer, SOURCE_LINE))
        place_write_line(place, tables->layout->full_source_path,
                         printer_compose(printer, SOURCE_LINE));
    if (!printer_shows(printer, SYMBOL))
        return;
    GString *symbol = printer_compose(printer, SYMBOL);
    if (!place->scope.symbol) {
        g_string_printf(symbol, "0x%" PRIx64, place->frame.offset);
        return;
    }
    short_names_write(tables->names, place_function_name(place),
                      tables->layout->shows_whole_symbols ? G_MAXINT : SYMBOL_WIDTH, symbol);
    if (sharing_splits_by(tables->sharing, SIDE_BY_INSTRUCTION))
        g_string_append_printf(symbol, "+0x%" PRIx64, place_symbol_offset(place));
}

static void set_side(const SharingTables *tables, const SharedLine *line, guint index,
                     TablePrinter *printer)
{
    const SharingSide *side = &g_array_index(line->sides, SharingSide, index);
    const SampleContext *context = side->tally->context;
    const Place *place = &side->place;
    printer_set_real(printer, SHARE_OF_LINE, percent_of(side->traffic.weight, line->traffic.weight),
                     2);
    printer_set_unsigned(printer, OFFSET, side->offset);
    printer_set_unsigned(printer, SIZE, side->size);
    if (!side->size)
        printer_set_null(printer, SIZE);
    printer_set_text(printer, DATA, side->tally->named_access->exact_name);
    printer_set_text(printer, ACCESS, access_name(&side->traffic));
    printer_set_unsigned(printer, CPUS, side->cpu_count);
    printer_set_signed(printer, PID, context->pid);
    printer_set_signed(printer, TID, context->tid);
    printer_set_text(printer, COMM, context->comm);
    if (printer_shows(printer, DSO))
        printer_set_text(printer, DSO, place_binary_name(place));
    if (printer_shows(printer, CODE)) {
        printer_set_unsigned(printer, CODE, place->location->address);
        printer_set_text(printer, SYMBOL, place->scope.symbol ? place_function_name(place) : NULL);
        printer_set_text(printer, SOURCE_FILE, place->scope.file);
        printer_set_unsigned(printer, SOURCE_LINE, place->scope.line);
        if (!place->scope.file)
            printer_set_null(printer, SOURCE_LINE);
    }
    set_traffic(tables, &side->traffic, printer);
    set_type_and_nodes(tables, side, printer);
    if (tables->output->format == TABLE_TEXT)
        compose_side(tables, side, printer);
}

/* Of the sides of `line`, or with NULL of all the cache lines. */
static void write_text_table(SharingTables tables, const SharedLine *line, bool is_indented)
{
    const TableStyle style = {.indent = is_indented ? "  " : NULL,
                              .heading_indent = is_indented ? "# " : NULL,
                              .gap = "  ",
                              .trims_lines = true};
    tables.hides_types = !line || !sharing_line_needs_types(tables.sharing, line);
    g_autoptr(TablePrinter) printer = new_table(&tables, &style, line ? side_text : line_text);
    g_autoptr(ShortNames) names = tables.names = short_names_new("...");
    const guint count = (line ? line->sides : tables.sharing->lines)->len;
    for (guint i = 0; line && i < count; i++) {
        const Place *place = &g_array_index(line->sides, SharingSide, i).place;
        if (place->scope.symbol)
            short_names_add(names, place_function_name(place));
    }
    for (guint i = 0; i < count; i++) {
        line ? set_side(&tables, line, i, printer) : set_line(&tables, i, printer);
        printer_measure_row(printer);
    }
    if (count)
        printer_write_heading(printer);
    for (guint i = 0; i < count; i++) {
        line ? set_side(&tables, line, i, printer) : set_line(&tables, i, printer);
        printer_write_row(printer);
        if (line && tables.layout->graphs)
            side_graphs_write(tables.layout->graphs, &g_array_index(line->sides, SharingSide, i),
                              tables.output->out);
    }
}

static void write_text(const SharingTables *tables)
{
    const Sharing *sharing = tables->sharing;
    GString *out = tables->output->out;
    sharing_write_totals(sharing, out);
    if (tables->layout->only_totals)
        return;
    sharing_write_summary(sharing, g_string_append_c(out, '\n'));
    text_add(out, sharing->lines->len ? "\n\n" : "\n");
    write_text_table(*tables, NULL, true);
    for (guint i = 0; i < sharing->lines->len; i++) {
        const SharedLine *line = &g_array_index(sharing->lines, SharedLine, i);
        g_string_append_printf(out, "\nLine %u, ", i);
        sharing_write_verdict(sharing, line, out);
        text_char(out, '\n');
        write_text_table(*tables, line, true);
    }
}

static void write_json_summary(const SharingTables *tables)
{
    const Sharing *sharing = tables->sharing;
    g_autoptr(GString) summary = g_string_new(NULL);
    sharing_write_summary(sharing, summary);
    table_output_members(tables->output,
                         json_pack("{ss so sb sf si}", "summary", summary->str, "lost_samples",
                                   json_count(record_stats_lost(&sharing->profile->session->stats)),
                                   "is_estimate", sharing->is_estimate, "unknown_percent",
                                   sharing_unknown_percent(sharing), "line_size",
                                   (int)sharing->line_size));
    g_autoptr(TablePrinter) totals = printer_new(tables->output, &(TableStyle){0});
    for (const SharingColumn *id = total_keys; *id; id++)
        printer_add_column(totals, *id, &(TableColumn){.key = columns[*id].key, .group = "totals"});
    set_traffic(tables, &sharing->traffic, totals);
    printer_write_members(totals);
}

static void write_csv_or_json(const SharingTables *tables)
{
    g_autoptr(TablePrinter) lines =
        new_table(tables, &(TableStyle){.key = "lines", .csv_prefix = "cacheline."}, line_keys);
    g_autoptr(TablePrinter) sides =
        new_table(tables, &(TableStyle){.key = "sides", .parent = lines}, side_keys);
    table_output_open_object(tables->output, NULL);
    write_json_summary(tables);
    printer_begin(lines);
    for (guint i = 0; i < tables->sharing->lines->len; i++) {
        const SharedLine *line = &g_array_index(tables->sharing->lines, SharedLine, i);
        set_line(tables, i, lines);
        printer_open_row(lines);
        printer_begin(sides);
        for (guint side = 0; side < line->sides->len; side++) {
            set_side(tables, line, side, sides);
            printer_write_row(sides);
        }
        printer_end(sides);
        printer_close_row(lines);
    }
    printer_end(lines);
    table_output_close_object(tables->output);
}

void sharing_write(const Sharing *sharing, const SharingLayout *layout, TableOutput *output)
{
    const SharingTables tables = {.sharing = sharing, .layout = layout, .output = output};
    (output->format == TABLE_TEXT ? write_text : write_csv_or_json)(&tables);
}

json_t *sharing_json(const Sharing *sharing)
{
    g_autoptr(GString) out = g_string_new(NULL);
    sharing_write(sharing, &(SharingLayout){0},
                  &(TableOutput){.format = TABLE_JSON, .out = out, .keeps_all_digits = true});
    return json_loadb(out->str, out->len, 0, NULL);
}

GStrv sharing_table_lines(const Sharing *sharing, const SharedLine *line,
                          const SharingLayout *layout)
{
    g_autoptr(GString) out = g_string_new(NULL);
    write_text_table(
        (SharingTables){.sharing = sharing, .layout = layout, .output = &(TableOutput){.out = out}},
        line, false);
    return g_strsplit(g_strchomp(out->str), "\n", -1);
}

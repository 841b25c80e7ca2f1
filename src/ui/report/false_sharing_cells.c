#include "ui/report/false_sharing_cells.h"

#include "fields/place_text.h"
#include "profile/false_sharing/side_types.h"
#include "ui/report/false_sharing_nodes.h"

enum { MOST_NAMES = 4, SYMBOL_WIDTH = 40 };

void sharing_set_traffic(const SharingTables *tables, const AccessCounts *traffic,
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

void sharing_set_line(const SharingTables *tables, guint index, TablePrinter *printer)
{
    const SharedLine *line = &g_array_index(tables->sharing->lines, SharedLine, index);
    printer_set_unsigned(printer, INDEX, index);
    const SharingWords *kind = &sharing_words[line->kind];
    printer_set_text(printer, KIND, tables->output->format ? kind->value : kind->name);
    printer_set_unsigned(printer, ADDRESS, line->address);
    printer_set_unsigned(printer, THREADS, line->thread_count);
    if (printer_shows(printer, DATA))
        write_data_names(line, printer_compose(printer, DATA));
    sharing_set_traffic(tables, &line->traffic, printer);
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

void sharing_set_side(const SharingTables *tables, const SharedLine *line, guint index,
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
    sharing_set_traffic(tables, &side->traffic, printer);
    set_type_and_nodes(tables, side, printer);
    if (tables->output->format == TABLE_TEXT)
        compose_side(tables, side, printer);
}

#include "commands/kmem/kmem_text.h"

#include "ui/table/printer.h"

enum { RULE_WIDTH = 130, NAME_WIDTH = 34, USUAL_ORDERS = 11 };

static const char *const migrate_types[MIGRATE_TYPES] = {"Unmovable", "Movable", "Reclaimable",
                                                         "Reserved", "CMA/Isolated"};

/* The ids of the columns. A KmemFigure is the id of the column that shows it as it is. */
enum {
    CALLER = KMEM_FIGURES,
    PFN,
    ALLOCATED_PER,
    REQUESTED_PER,
    TOTAL_KB,
    LIVE_KB,
    LIVE_KB_LAST,
    PAGE_HITS,
    FLAG_NAMES,
    END
};

static const TableColumn columns[] = {
    [CALLER] = {"Callsite", "caller", -NAME_WIDTH},
    [KMEM_ADDRESS] = {"Alloc Ptr", "address", -NAME_WIDTH, COLUMN_HEX},
    [PFN] = {"PFN             ", "pfn", 16},
    [KMEM_BYTES] = {.key = "bytes"},
    [KMEM_REQUESTED] = {.key = "requested_bytes"},
    [ALLOCATED_PER] = {"Total_alloc/Per", NULL, -15},
    [REQUESTED_PER] = {"Total_req/Per", NULL, -15},
    [KMEM_HITS] = {"Hit     ", "count", 8},
    [KMEM_PING_PONG] = {"Ping-pong", "freed_on_other_cpus", 9},
    [KMEM_FRAGMENTATION] = {"Frag   ", NULL, 7, COLUMN_PERCENT},
    [KMEM_LIVE_BYTES] = {"Live bytes", "live_bytes", 10},
    [KMEM_LIVE_HITS] = {"Live hits", "live_count", 9},
    [TOTAL_KB] = {"Total alloc (KB)", NULL, 16, COLUMN_KILOBYTES},
    [LIVE_KB] = {"Live alloc (KB)", NULL, 16, COLUMN_KILOBYTES},
    [LIVE_KB_LAST] = {"Live (KB)", NULL, 9, COLUMN_KILOBYTES},
    [PAGE_HITS] = {"Hits     ", NULL, 9},
    [KMEM_ORDER] = {"Order", "order", 5},
    [KMEM_MIGRATE_TYPE] = {"Mig.type", "migrate_type", -12},
    [KMEM_FLAGS] = {"GFP flags", .suffix = " "},
    [FLAG_NAMES] = {.key = "gfp_flags"},
};

/* `ids` ends in END. */
static void add_listed(TablePrinter *printer, const unsigned *ids)
{
    for (; *ids != END; ids++)
        printer_add_column(printer, *ids, &columns[*ids]);
}

#define ADD_COLUMNS(printer, ...) add_listed(printer, (const unsigned[]){__VA_ARGS__, END})

static void add_text_columns(TablePrinter *printer, bool is_of_pages, bool by_address,
                             bool only_live)
{
    if (!is_of_pages) {
        ADD_COLUMNS(printer, by_address ? KMEM_ADDRESS : CALLER, ALLOCATED_PER, REQUESTED_PER,
                    KMEM_HITS, KMEM_PING_PONG, KMEM_FRAGMENTATION, KMEM_LIVE_BYTES, KMEM_LIVE_HITS);
        return;
    }
    if (by_address)
        ADD_COLUMNS(printer, PFN);
    ADD_COLUMNS(printer, only_live ? LIVE_KB : TOTAL_KB, PAGE_HITS, KMEM_ORDER, KMEM_MIGRATE_TYPE,
                KMEM_FLAGS, CALLER, LIVE_KB_LAST);
}

static void add_keyed_columns(TablePrinter *printer, bool is_of_pages, bool by_address)
{
    ADD_COLUMNS(printer, CALLER, KMEM_HITS, KMEM_BYTES, KMEM_LIVE_HITS, KMEM_LIVE_BYTES);
    if (by_address)
        ADD_COLUMNS(printer, is_of_pages ? PFN : KMEM_ADDRESS);
    if (is_of_pages)
        ADD_COLUMNS(printer, KMEM_ORDER, KMEM_MIGRATE_TYPE, FLAG_NAMES);
    else
        ADD_COLUMNS(printer, KMEM_REQUESTED, KMEM_PING_PONG);
}

static void set_total_and_mean(TablePrinter *printer, unsigned id, u64 total, u64 hits)
{
    GString *cell = printer_compose(printer, id);
    text_unsigned(cell, total, 9);
    text_char(cell, '/');
    text_unsigned(cell, total / hits, -5);
}

static void write_row(TablePrinter *printer, const KmemRow *row, const KmemLayout *layout)
{
    const u64 *figures = row->figures;
    for (KmemFigure figure = 0; figure < KMEM_FIGURES; figure++)
        printer_set_unsigned(printer, figure, figures[figure]);
    if (printer_shows(printer, CALLER))
        call_site_write(row->site && layout->shows_addresses
                            ? &(CallSite){.address = row->site->address}
                            : row->site,
                        printer_compose(printer, CALLER));
    set_total_and_mean(printer, ALLOCATED_PER, figures[KMEM_BYTES], figures[KMEM_HITS]);
    set_total_and_mean(printer, REQUESTED_PER, figures[KMEM_REQUESTED], figures[KMEM_HITS]);
    printer_set_real(printer, KMEM_FRAGMENTATION, (double)figures[KMEM_FRAGMENTATION] / 1e4, 3);
    printer_set_unsigned(printer, PFN, figures[KMEM_ADDRESS]);
    printer_set_unsigned(printer, TOTAL_KB, figures[KMEM_BYTES]);
    printer_set_unsigned(printer, LIVE_KB, figures[KMEM_LIVE_BYTES]);
    printer_set_unsigned(printer, LIVE_KB_LAST, figures[KMEM_LIVE_BYTES]);
    printer_set_unsigned(printer, PAGE_HITS,
                         figures[layout->only_live ? KMEM_LIVE_HITS : KMEM_HITS]);
    printer_set_text(printer, KMEM_MIGRATE_TYPE, migrate_types[figures[KMEM_MIGRATE_TYPE]]);
    printer_set_text(printer, FLAG_NAMES, row->flags);
    if (printer_shows(printer, KMEM_FLAGS))
        g_string_printf(printer_compose(printer, KMEM_FLAGS), "%08" PRIx64, figures[KMEM_FLAGS]);
    printer_write_row(printer);
}

static void write_flag_names(const GPtrArray *rows, guint count, GString *out)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    text_add(out, "#\n# GFP flags\n# ---------\n");
    for (guint i = 0; i < count; i++) {
        const KmemRow *row = rows->pdata[i];
        if (g_hash_table_add(seen, (char *)row->flags))
            g_string_append_printf(out, "# %08" PRIx64 ": %s\n", row->figures[KMEM_FLAGS],
                                   row->flags);
    }
    text_char(out, '\n');
}

static void write_table(const Allocator *allocator, const GPtrArray *rows, bool by_address,
                        const KmemLayout *layout, TableOutput *output)
{
    const KmemTable *table = by_address ? &layout->by_address : &layout->by_site;
    const guint count = (guint)MIN(rows->len, table->most_rows ?: G_MAXUINT);
    g_autoptr(TablePrinter) printer = printer_new(
        output,
        &(TableStyle){.key = by_address ? "addresses" : "callers", .indent = " ", .gap = " | "});
    if (output->format == TABLE_TEXT)
        add_text_columns(printer, allocator->is_of_pages, by_address, layout->only_live);
    else
        add_keyed_columns(printer, allocator->is_of_pages, by_address);
    if (output->format == TABLE_TEXT && allocator->is_of_pages)
        write_flag_names(rows, count, output->out);
    g_autofree char *rule = g_strnfill(RULE_WIDTH, '-');
    printer_begin(printer);
    table_output_text(output, "%s\n", rule);
    printer_write_heading(printer);
    table_output_text(output, "%s\n", rule);
    for (guint i = 0; i < count; i++)
        write_row(printer, rows->pdata[i], layout);
    if (count < rows->len)
        table_output_text(output, " ... and %u more\n", rows->len - count);
    table_output_text(output, "%s\n", rule);
    printer_end(printer);
}

static void write_slab_summary(const Allocator *slabs, GString *out)
{
    const u64 allocated = slabs->allocated.bytes,
              wasted = saturating_subtract(allocated, slabs->requested);
    g_string_append_printf(out,
                           "\nSUMMARY (SLAB allocator)\n========================\n"
                           "Total bytes requested: %" PRIu64 "\n"
                           "Total bytes allocated: %" PRIu64 "\n"
                           "Total bytes freed:     %" PRIu64 "\n"
                           "Net total bytes allocated: %" PRIu64 "\n"
                           "Total bytes wasted on internal fragmentation: %" PRIu64 "\n"
                           "Internal fragmentation: %f%%\n"
                           "Cross CPU allocations: %" PRIu64 "/%" PRIu64 "\n",
                           slabs->requested, allocated, slabs->freed.bytes,
                           allocated - slabs->freed.bytes, wasted, percent_of(wasted, allocated),
                           slabs->on_other_nodes, slabs->allocated.count);
    if (slabs->failed.count)
        g_string_append_printf(out, "Failed allocations: %" PRIu64 "\n", slabs->failed.count);
}

static void write_amount(const char *label, u64 count, u64 bytes, GString *out)
{
    g_string_append_printf(out, "%-30s: %16" PRIu64 "   [ %16" PRIu64 " KB ]\n", label, count,
                           bytes >> 10);
}

static void write_page_summary(const Allocator *pages, GString *out)
{
    const AllocationTotal all = pages->allocated, freed = pages->freed,
                          only = pages->unmatched_frees, failed = pages->failed;
    text_add(out, "\nSUMMARY (page allocator)\n========================\n");
    write_amount("Total allocation requests", all.count + failed.count, all.bytes + failed.bytes,
                 out);
    write_amount("Total free requests", freed.count + only.count, freed.bytes + only.bytes, out);
    text_char(out, '\n');
    write_amount("Total alloc+freed requests", freed.count, freed.bytes, out);
    write_amount("Total alloc-only requests", all.count - freed.count, all.bytes - freed.bytes,
                 out);
    write_amount("Total free-only requests", only.count, only.bytes, out);
    text_char(out, '\n');
    write_amount("Total allocation failures", failed.count, failed.bytes, out);
    text_char(out, '\n');
}

static void write_orders(const Allocator *pages, TableOutput *output)
{
    static const unsigned types[MIGRATE_TYPES] = {0, 2, 1, 3, 4}; /* as perf orders them */
    enum { ORDER = MIGRATE_TYPES };
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.gap = "  "});
    printer_add_column(printer, ORDER, &columns[KMEM_ORDER]);
    for (unsigned i = 0; i < MIGRATE_TYPES; i++)
        printer_add_column(
            printer, types[i],
            &(TableColumn){.heading = migrate_types[types[i]], .width = 12, .null_text = "."});
    printer_write_heading(printer);
    printer_write_rule(printer, '-');
    for (unsigned order = 0; order < MOST_ORDERS; order++) {
        bool is_shown = order < USUAL_ORDERS;
        printer_set_unsigned(printer, ORDER, order);
        for (unsigned type = 0; type < MIGRATE_TYPES; type++) {
            const u64 count = pages->by_order[order][type];
            is_shown |= count > 0;
            if (count)
                printer_set_unsigned(printer, type, count);
            else
                printer_set_null(printer, type);
        }
        if (is_shown)
            printer_write_row(printer);
    }
}

void allocator_write(const Allocator *allocator, const GPtrArray *by_site,
                     const GPtrArray *by_address, const KmemLayout *layout, TableOutput *output)
{
    const AllocationTotal all = allocator->allocated, freed = allocator->freed;
    table_output_open_object(output, allocator->is_of_pages ? "pages" : "slabs");
    table_output_members(output, json_pack("{so so so so so so so}", "count", json_count(all.count),
                                           "bytes", json_count(all.bytes), "requested_bytes",
                                           json_count(allocator->requested), "live_count",
                                           json_count(all.count - freed.count), "live_bytes",
                                           json_count(all.bytes - freed.bytes), "failures",
                                           json_count(allocator->failed.count), "unmatched_frees",
                                           json_count(allocator->unmatched_frees.count)));
    if (by_site)
        write_table(allocator, by_site, false, layout, output);
    if (by_address)
        write_table(allocator, by_address, true, layout, output);
    table_output_close_object(output);
    if (output->format == TABLE_TEXT && allocator->is_of_pages) {
        write_page_summary(allocator, output->out);
        write_orders(allocator, output);
    } else if (output->format == TABLE_TEXT) {
        write_slab_summary(allocator, output->out);
    }
}

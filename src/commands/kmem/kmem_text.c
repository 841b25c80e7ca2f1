#include "commands/kmem/kmem_text.h"

#include "ui/json_text.h"

enum { RULE_WIDTH = 130, NAME_WIDTH = 34, USUAL_ORDERS = 11 };

static const char *const migrate_types[MIGRATE_TYPES] = {"Unmovable", "Movable", "Reclaimable",
                                                         "Reserved", "CMA/Isolated"};

typedef struct {
    const KmemLayout *layout;
    const Allocator *allocator;
    bool is_of_pages;
} Part;

static void write_site(const Part *part, const KmemRow *row, GString *out)
{
    call_site_write(row->site && part->layout->shows_addresses
                        ? &(CallSite){.address = row->site->address}
                        : row->site,
                    out);
}

static void write_rule(GString *out)
{
    text_repeat(out, '-', RULE_WIDTH);
    text_char(out, '\n');
}

static void write_slab_row(const Part *part, const KmemRow *row, bool is_address, GString *out)
{
    const u64 *of = row->figures;
    text_char(out, ' ');
    const size_t start = out->len;
    if (is_address)
        g_string_append_printf(out, "0x%" PRIx64, of[KMEM_ADDRESS]);
    else
        write_site(part, row, out);
    text_align(out, start, -NAME_WIDTH);
    g_string_append_printf(out,
                           " | %9" PRIu64 "/%-5" PRIu64 " | %9" PRIu64 "/%-5" PRIu64 " | %8" PRIu64
                           " | %9" PRIu64 " | %6.3f%% | %10" PRIu64 " | %9" PRIu64 "\n",
                           of[KMEM_BYTES], of[KMEM_BYTES] / of[KMEM_HITS], of[KMEM_REQUESTED],
                           of[KMEM_REQUESTED] / of[KMEM_HITS], of[KMEM_HITS], of[KMEM_PING_PONG],
                           (double)of[KMEM_FRAGMENTATION] / 1e4, of[KMEM_LIVE_BYTES],
                           of[KMEM_LIVE_HITS]);
}

static void write_page_row(const Part *part, const KmemRow *row, bool is_address, GString *out)
{
    const u64 *of = row->figures;
    const bool is_live = part->layout->only_live;
    if (is_address)
        g_string_append_printf(out, " %16" PRIu64 " |", of[KMEM_ADDRESS]);
    g_string_append_printf(out, " %16" PRIu64 " | %9" PRIu64 " | %5" PRIu64 " | %-12s | ",
                           of[is_live ? KMEM_LIVE_BYTES : KMEM_BYTES] >> 10,
                           of[is_live ? KMEM_LIVE_HITS : KMEM_HITS], of[KMEM_ORDER],
                           migrate_types[of[KMEM_MIGRATE_TYPE]]);
    g_string_append_printf(out, "%08" PRIx64 "  | ", of[KMEM_FLAGS]);
    const size_t start = out->len;
    write_site(part, row, out);
    text_align(out, start, -NAME_WIDTH);
    g_string_append_printf(out, " | %9" PRIu64 "\n", of[KMEM_LIVE_BYTES] >> 10);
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

static guint shown_count(const GPtrArray *rows, const KmemTable *table)
{
    return (guint)MIN(rows->len, table->most_rows ?: G_MAXUINT);
}

static void write_table(const Part *part, const GPtrArray *rows, const KmemTable *table,
                        GString *out)
{
    const bool is_address = table == &part->layout->by_address;
    const guint count = shown_count(rows, table);
    if (part->is_of_pages)
        write_flag_names(rows, count, out);
    write_rule(out);
    if (part->is_of_pages)
        g_string_append_printf(
            out,
            "%s %5s alloc (KB) | Hits      | Order | Mig.type     | GFP flags | %-*s | Live (KB)\n",
            is_address ? " PFN              |" : "", part->layout->only_live ? "Live" : "Total",
            NAME_WIDTH, "Callsite");
    else
        g_string_append_printf(out,
                               " %-*s | Total_alloc/Per | Total_req/Per   | Hit      | Ping-pong | "
                               "Frag    | Live bytes | Live hits\n",
                               NAME_WIDTH, is_address ? "Alloc Ptr" : "Callsite");
    write_rule(out);
    for (guint i = 0; i < count; i++)
        (part->is_of_pages ? write_page_row : write_slab_row)(part, rows->pdata[i], is_address,
                                                              out);
    if (count < rows->len)
        g_string_append_printf(out, " ... and %u more\n", rows->len - count);
    write_rule(out);
}

static void write_slab_summary(const Allocator *slabs, GString *out)
{
    const u64 allocated = slabs->allocated.bytes,
              wasted = allocated - MIN(allocated, slabs->requested);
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
    static const unsigned columns[MIGRATE_TYPES] = {0, 2, 1, 3, 4}; /* as perf has their names */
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
    text_add(out, "\nOrder");
    for (unsigned i = 0; i < MIGRATE_TYPES; i++)
        text_padded(out, migrate_types[columns[i]], 14);
    text_add(out,
             "\n-----  ------------  ------------  ------------  ------------  ------------\n");
    for (unsigned order = 0; order < MOST_ORDERS; order++) {
        const size_t start = out->len;
        bool has_any = false;
        text_unsigned(out, order, 5);
        for (unsigned i = 0; i < MIGRATE_TYPES; i++) {
            const u64 count = pages->by_order[order][columns[i]];
            has_any |= count > 0;
            g_string_append_printf(out, count ? "%14" PRIu64 : "             .", count);
        }
        text_char(out, '\n');
        g_string_truncate(out, has_any || order < USUAL_ORDERS ? out->len : start);
    }
}

static json_t *row_json(const Part *part, const KmemRow *row, bool is_address)
{
    const u64 *of = row->figures;
    g_autoptr(GString) text = g_string_new(NULL);
    write_site(part, row, text);
    json_t *object =
        json_pack("{ss so so so so}", "caller", text->str, "count", json_count(of[KMEM_HITS]),
                  "bytes", json_count(of[KMEM_BYTES]), "live_count", json_count(of[KMEM_LIVE_HITS]),
                  "live_bytes", json_count(of[KMEM_LIVE_BYTES]));
    if (is_address)
        json_object_set_new(object, part->is_of_pages ? "pfn" : "address",
                            part->is_of_pages ? json_count(of[KMEM_ADDRESS])
                                              : json_sprintf("0x%" PRIx64, of[KMEM_ADDRESS]));
    json_object_update_new(
        object, part->is_of_pages
                    ? json_pack("{si ss ss}", "order", (int)of[KMEM_ORDER], "migrate_type",
                                migrate_types[of[KMEM_MIGRATE_TYPE]], "gfp_flags", row->flags)
                    : json_pack("{so so}", "requested_bytes", json_count(of[KMEM_REQUESTED]),
                                "freed_on_other_cpus", json_count(of[KMEM_PING_PONG])));
    return object;
}

static json_t *table_json(const Part *part, const GPtrArray *rows, const KmemTable *table)
{
    json_t *list = table->is_shown ? json_array() : NULL;
    for (guint i = 0; list && i < shown_count(rows, table); i++)
        json_array_append_new(list,
                              row_json(part, rows->pdata[i], table == &part->layout->by_address));
    return list;
}

static json_t *part_json(const Part *part)
{
    const Allocator *of = part->allocator;
    return json_pack(
        "{so so so so so so so so* so*}", "count", json_count(of->allocated.count), "bytes",
        json_count(of->allocated.bytes), "requested_bytes", json_count(of->requested), "live_count",
        json_count(of->allocated.count - of->freed.count), "live_bytes",
        json_count(of->allocated.bytes - of->freed.bytes), "failures", json_count(of->failed.count),
        "unmatched_frees", json_count(of->unmatched_frees.count), "callers",
        table_json(part, of->by_site, &part->layout->by_site), "addresses",
        table_json(part, of->by_address, &part->layout->by_address));
}

static void arrange(const Part *part, GPtrArray *rows, const KmemTable *table)
{
    KeyList order = table->order;
    if (part->layout->only_live)
        key_list_add(&order, KMEM_LIVE_BYTES);
    key_list_add(&order, part->is_of_pages ? KMEM_BYTES : KMEM_FRAGMENTATION);
    key_list_add(&order, KMEM_HITS);
    key_list_add(&order, KMEM_BYTES);
    if (table->is_shown)
        kmem_rows_arrange(rows, &order, part->layout->only_live);
}

static void write_part(const Part *part, GString *out)
{
    if (part->layout->by_site.is_shown)
        write_table(part, part->allocator->by_site, &part->layout->by_site, out);
    if (part->layout->by_address.is_shown)
        write_table(part, part->allocator->by_address, &part->layout->by_address, out);
    (part->is_of_pages ? write_page_summary : write_slab_summary)(part->allocator, out);
}

void kmem_text_write(Allocations *allocations, const KmemLayout *layout, GString *out)
{
    const Part parts[] = {{layout, &allocations->slabs, false},
                          {layout, &allocations->pages, true}};
    json_auto_t *root = json_pack("{so}", "lost_samples",
                                  json_count(record_stats_lost(&allocations->session->stats)));
    for (const Part *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        if (!(part->is_of_pages ? layout->shows_pages : layout->shows_slabs))
            continue;
        arrange(part, part->allocator->by_site, &layout->by_site);
        arrange(part, part->allocator->by_address, &layout->by_address);
        if (layout->is_json)
            json_object_set_new(root, part->is_of_pages ? "pages" : "slabs", part_json(part));
        else
            write_part(part, out);
    }
    if (layout->is_json)
        json_text_document(out, json_incref(root));
}

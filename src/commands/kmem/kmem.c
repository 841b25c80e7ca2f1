#include "cli/shared_options/format_options.h"
#include "cli/shared_options/input.h"
#include "commands/kmem/kmem_text.h"
#include "commands/record/record.h"

typedef struct {
    InputSettings input;
    KmemLayout layout;
    KmemTable *latest; /* the table that -s and -l apply to; NULL: both */
    TableFormat format;
    bool shows_slabs, shows_pages;
} Settings;

static bool show_sites(void *target, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)
{
    Settings *settings = target;
    settings->latest = &settings->layout.by_site;
    return settings->latest->is_shown = true;
}

static bool show_addresses(void *target, G_GNUC_UNUSED const char *text,
                           G_GNUC_UNUSED GError **error)
{
    Settings *settings = target;
    settings->latest = &settings->layout.by_address;
    return settings->latest->is_shown = true;
}

static bool parse_order(void *target, const char *text, GError **error)
{
    Settings *settings = target;
    KmemLayout *layout = &settings->layout;
    return key_list_parse(&(settings->latest ?: &layout->by_site)->order, text, kmem_key_names,
                          error) &&
           key_list_parse(&(settings->latest ?: &layout->by_address)->order, text, kmem_key_names,
                          error);
}

static bool parse_lines(void *target, const char *text, GError **error)
{
    Settings *settings = target;
    KmemLayout *layout = &settings->layout;
    return option_count(&(settings->latest ?: &layout->by_site)->most_rows, text, error) &&
           option_count(&(settings->latest ?: &layout->by_address)->most_rows, text, error);
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {0, "slab", NULL, "the slab allocator (default)", AT(shows_slabs), option_flag},
    {0, "page", NULL, "the page allocator", AT(shows_pages), option_flag},
    {0, "caller", NULL, "show a row for each call site", 0, show_sites},
    {0, "alloc", NULL, "show a row for each address", 0, show_addresses},
    {'s', "sort", "KEYS",
     "order the rows by bytes, hit, live, pingpong, frag, order, migtype, gfp, ptr or callsite", 0,
     parse_order},
    {'l', "line", "N", "show only N rows", 0, parse_lines},
    {0, "live", NULL, "only rows with memory that was not freed, the most first",
     AT(layout.only_live), option_flag},
    {0, "raw-ip", NULL, "show call sites as addresses", AT(layout.shows_addresses), option_flag},
    {.offset = AT(input), .include = event_time_options},
    {.offset = AT(format), .include = format_options},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static void show_allocator(const Allocator *allocator, const KmemLayout *layout,
                           TableOutput *output)
{
    g_autoptr(GPtrArray) by_site = NULL, by_address = NULL;
    if (layout->by_site.is_shown)
        by_site = allocator_rows(allocator, false, layout->by_site.order, layout->only_live);
    if (layout->by_address.is_shown)
        by_address = allocator_rows(allocator, true, layout->by_address.order, layout->only_live);
    allocator_write(allocator, by_site, by_address, layout, output);
}

/* Without --slab or --page, shows the slabs, unless only pages were recorded. */
static bool choose_allocators(Settings *settings, const Allocations *allocations, GError **error)
{
    if (!settings->shows_slabs && !settings->shows_pages) {
        settings->shows_pages = allocations->pages.is_recorded && !allocations->slabs.is_recorded;
        settings->shows_slabs = !settings->shows_pages;
    }
    const char *missing = settings->shows_slabs && !allocations->slabs.is_recorded   ? "slab"
                          : settings->shows_pages && !allocations->pages.is_recorded ? "page"
                                                                                     : NULL;
    return !missing || fail(error, ERROR_UNSUPPORTED,
                            "%s has no %s events (make one with 'perch kmem --%s record')",
                            reader_path(allocations->session->reader), missing, missing);
}

static bool run_stat(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    KmemLayout *layout = &settings->layout;
    if (!invocation_parse(invocation, settings, error) ||
        !format_options_check(invocation, "", "", error))
        return false;
    if (settings->format == TABLE_CSV &&
        ((settings->shows_slabs && settings->shows_pages) ||
         (layout->by_site.is_shown && layout->by_address.is_shown)))
        return fail_usage(invocation, error,
                          "--csv prints one table: give only one of --slab and --page, and one of "
                          "--caller and --alloc");
    layout->by_site.is_shown |=
        !settings->latest && invocation_has_any(invocation, "sort line live raw-ip csv");
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(Allocations) allocations;
    allocations_read(&allocations, session, &filter);
    if (!choose_allocators(settings, &allocations, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format, .out = out};
    table_output_open_object(&output, NULL);
    table_output_members(
        &output, json_pack("{so}", "lost_samples", json_count(record_stats_lost(&session->stats))));
    if (settings->shows_slabs)
        show_allocator(&allocations.slabs, layout, &output);
    if (settings->shows_pages)
        show_allocator(&allocations.pages, layout, &output);
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, out);
    return input_finish(invocation, session);
}

static bool run_record(Invocation *invocation, GError **error)
{
    /* The first two are of pages, and the rest of slabs. */
    static const char *const tracepoints[] = {
        "kmem:mm_page_alloc", "kmem:mm_page_free",     "kmem:kmalloc",
        "kmem:kmalloc_node",  "kmem:kmem_cache_alloc", "kmem:kmem_cache_alloc_node",
        "kmem:kfree",         "kmem:kmem_cache_free",  NULL};
    const char *const of_pages[] = {tracepoints[0], tracepoints[1], NULL};
    /* A page's call site is known only from its stack. */
    static const char *const with_stacks[] = {"--call-graph=fp", NULL};
    const Settings *settings = invocation->settings;
    return record_run_preset(invocation,
                             &(RecordPreset){.tracepoints = !settings->shows_pages ? tracepoints + 2
                                                            : settings->shows_slabs ? tracepoints
                                                                                    : of_pages,
                                             .words = settings->shows_pages ? with_stacks : NULL,
                                             .is_wide = true,
                                             .earlier_options = "slab page"},
                             error);
}

static const Command *const subcommands[] = {
    &(const Command){"kmem record", WORKLOAD_OPERANDS,
                     "Record the kernel's allocations; it takes record's options", record_options,
                     .run = run_record},
    &(const Command){"kmem stat", NULL,
                     "Show how much was allocated, where, and what is still live", options,
                     .run = run_stat},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    return invocation_run_subcommand(invocation, &(Settings){.input = INPUT_DEFAULTS}, error);
}

static const Example examples[] = {
    {"kmem record sleep 5", "five seconds of the whole system"},
    {"kmem stat --caller --live", "who allocated what has not been freed"},
    {0},
};

const Command command_kmem = {
    .name = "kmem",
    .operands = "SUBCOMMAND",
    .summary = "Record and show the kernel's allocations of slabs and pages",
    .options = options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};

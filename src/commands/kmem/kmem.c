#include "cli/shared_options/input.h"
#include "commands/kmem/kmem_text.h"
#include "commands/record/record.h"

typedef struct {
    InputSettings input;
    KmemLayout layout;
    KmemTable *latest; /* which -s and -l are for; NULL: both */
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
    {0, "slab", NULL, "the slab allocator (default)", AT(layout.shows_slabs), option_flag},
    {0, "page", NULL, "the page allocator", AT(layout.shows_pages), option_flag},
    {0, "caller", NULL, "show a row for each call site", 0, show_sites},
    {0, "alloc", NULL, "show a row for each address", 0, show_addresses},
    {'s', "sort", "KEYS",
     "order those by bytes, hit, live, pingpong, frag, order, migtype, gfp, ptr or callsite", 0,
     parse_order},
    {'l', "line", "N", "show only so many of those", 0, parse_lines},
    {0, "live", NULL, "only rows with memory that was not freed, the most first",
     AT(layout.only_live), option_flag},
    {0, "raw-ip", NULL, "show call sites as addresses", AT(layout.shows_addresses), option_flag},
    {.offset = AT(input), .include = event_time_options},
    {0, "json", NULL, "print JSON", AT(layout.is_json), option_flag},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static bool run_stat(Invocation *invocation, GError **error)
{
    Settings *settings = invocation->settings;
    KmemLayout *layout = &settings->layout;
    if (!invocation_parse(invocation, settings, error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    g_auto(Filter) filter = {0};
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_auto(Allocations) allocations;
    allocations_read(&allocations, session, &filter);
    if (!layout->shows_slabs && !layout->shows_pages) {
        layout->shows_pages = allocations.pages.is_recorded && !allocations.slabs.is_recorded;
        layout->shows_slabs = !layout->shows_pages;
    }
    const char *lacking = layout->shows_slabs && !allocations.slabs.is_recorded   ? "slab"
                          : layout->shows_pages && !allocations.pages.is_recorded ? "page"
                                                                                  : NULL;
    if (lacking)
        return fail(error, ERROR_INVALID,
                    "%s has no %s events (make one with 'perch kmem --%s record')",
                    reader_path(session->reader), lacking, lacking);
    layout->by_site.is_shown |=
        !settings->latest && invocation_has_any(invocation, "sort line live raw-ip");
    g_autoptr(GString) out = g_string_new(NULL);
    kmem_text_write(&allocations, layout, out);
    terminal_write(&invocation->terminal, out);
    return input_finish(invocation, &settings->input, session);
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
    const KmemLayout *layout = &((Settings *)invocation->settings)->layout;
    return record_run_preset(invocation,
                             &(RecordPreset){!layout->shows_pages  ? tracepoints + 2
                                             : layout->shows_slabs ? tracepoints
                                                                   : of_pages,
                                             layout->shows_pages ? with_stacks : NULL,
                                             .is_wide = true, .earlier_options = "slab page"},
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
    return invocation_run_subcommand(invocation, &(Settings){INPUT_DEFAULTS}, error);
}

const Command command_kmem = {
    .name = "kmem",
    .operands = "SUBCOMMAND",
    .summary = "Record and show the kernel's allocations of slabs and pages",
    .options = options,
    .run = run,
    .subcommands = subcommands,
};

#include "cli/result_file.h"
#include "commands/list/event_search.h"
#include "commands/list/listing_text.h"

typedef struct {
    EventSearch search;
    ListingLayout layout;
    const char *path;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'d', "desc", NULL, "show short descriptions (default; or --no-desc)", AT(layout.shows_briefs),
     option_flag},
    {'v', "long-desc", NULL, "show long descriptions", AT(layout.shows_details), option_flag},
    {0, "details", NULL, "show encodings, formulas, and tracepoints' fields",
     AT(layout.shows_definitions), option_flag},
    {0, "deprecated", NULL, "include events that the vendor has deprecated",
     AT(search.includes_deprecated), option_flag},
    {0, "unit", "PMU", "only this PMU's events", AT(search.pmu), option_text},
    {'j', "json", NULL, "write JSON", AT(layout.is_json), option_flag},
    {0, "raw-dump", NULL, "write only the names, on one line", AT(layout.is_raw), option_flag},
    {'o', "output", "FILE", "write to FILE", AT(path), option_text},
    {.include = clobber_options},
    OPTIONS_END,
};

static const OutputKind kind_event_list = {
    .name = "an output of perch list",
    .start = "  \\S.{49,} \\[(.* event|Metric)|\\[(\\]\\n\\z|\\n  \\{\\n    \"(EventName|Metric))"
             "|(\\S++ )*+\\n\\z|([\\w:./-]++ ){1000}",
    .is_public = true,
};

/* Unreadable tracepoints are an error only if nothing else was found. */
static bool report_missing_sources(const Settings *settings, EventSources *sources, bool has_found,
                                   GError **error)
{
    const u64 kinds = event_search_kinds(&settings->search);
    g_autoptr(GError) gap = NULL;
    if (kinds & LISTED_FROM_TABLES && !event_sources_table(sources, error))
        return false;
    if (kinds & BIT(LISTED_TRACEPOINT) && event_sources_tracefs(sources, &gap) < 0) {
        if (!has_found)
            return fail(error, (ErrorKind)gap->code, "%s", gap->message);
        terminal_say("note: %s", gap->message);
    }
    if (has_found)
        return true;
    if (!(kinds & ~LISTED_FROM_TABLES) && !sources->table->metrics->len)
        terminal_say("note: " NO_TABLES_ADVICE);
    else if (!(kinds & ~(BIT(LISTED_HARDWARE) | BIT(LISTED_CACHE))))
        terminal_say("note: this machine has no such hardware counters ('perch test' says more)");
    else
        terminal_say("note: no event matches");
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.layout.shows_briefs = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_excludes(invocation, "json", "raw-dump", error))
        return false;
    settings.search.words = invocation->words;
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    g_autoptr(GArray) found = event_search(&settings.search, &sources);
    g_autoptr(GString) text = g_string_new(NULL);
    settings.layout.tracefs = sources.tracefs;
    listing_text_write(found, &settings.layout, text);
    g_auto(ResultFile) result = {0};
    if (!result_file_open(&result, invocation, settings.path, &kind_event_list, error))
        return false;
    terminal_write(result.terminal, text);
    if (!result_file_finish(&result, error))
        return false;
    terminal_close(&invocation->terminal);
    return report_missing_sources(&settings, &sources, found->len, error);
}

static const Example examples[] = {
    {"list", "everything"},
    {"list 'sched:*'", "the scheduler's tracepoints"},
    {"list metric", "what stat -M takes"},
    {0},
};

const Command command_list = {
    .name = "list",
    .operands = "[hw | sw | cache | pmu | tracepoint | metric | metricgroup | PATTERN]...",
    .summary = "List the events and metrics of this machine",
    .options = options,
    .run = run,
    .examples = examples,
    .complete_operand = complete_events_and_metrics,
};

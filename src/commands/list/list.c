#include "cli/result_file.h"
#include "commands/list/listing_text.h"
#include "kernel/perf_event_open.h"
#include "probe/probe_cache.h"
#include "system/cpu_id.h"

#include <fnmatch.h>

typedef struct {
    char *const *words; /* kinds such as "sw", globs, or parts of names; none for all */
    bool includes_deprecated, debugs;
    ListingLayout layout;
    const char *pmu, *core_kind, *path;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'d', "desc", NULL, "show short descriptions (default; or --no-desc)", AT(layout.shows_briefs),
     option_flag},
    {'v', "long-desc", NULL, "show long descriptions", AT(layout.shows_details), option_flag},
    {0, "details", NULL, "show encodings, formulas, and tracepoints' fields",
     AT(layout.shows_definitions), option_flag},
    {0, "deprecated", NULL, "include events that the vendor has deprecated",
     AT(includes_deprecated), option_flag},
    {0, "unit", "PMU", "only this PMU's events", AT(pmu), option_text},
    {0, "cputype", "KIND", "leave out other kinds of core than this, such as core or atom",
     AT(core_kind), option_text},
    {0, "debug", NULL, "say where the names come from", AT(debugs), option_flag},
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

/* Returns 0 if the word names no kind. */
static u64 kinds_named(const char *word)
{
    static const struct {
        const char *name, *alias;
        u64 kinds;
    } names[] = {
        {"hw", "hardware", BIT(LISTED_HARDWARE)},
        {"sw", "software", BIT(LISTED_SOFTWARE) | BIT(LISTED_TOOL)},
        {"tool", "tools", BIT(LISTED_TOOL)},
        {"hwmon", "sensors", BIT(LISTED_SENSOR)},
        {"cache", "hwcache", BIT(LISTED_CACHE)},
        {"pmu", "pmus", BIT(LISTED_PMU) | BIT(LISTED_VENDOR)},
        {"tracepoint", "tracepoints", BIT(LISTED_TRACEPOINT)},
        {"metric", "metrics", BIT(LISTED_METRIC)},
        {"metricgroup", "metricgroups", BIT(LISTED_METRIC_GROUP)},
        {"pfm", "libpfm4", BIT(LISTED_LIBPFM)},
        {"sdt", "markers", BIT(LISTED_SDT)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (str_equal(word, names[i].name) || str_equal(word, names[i].alias))
            return names[i].kinds;
    return 0;
}

/* A mask of the ListedKinds that the words can find. */
static u64 kinds_searched(char *const *words)
{
    u64 kinds = 0;
    for (char *const *word = words; *word; word++)
        kinds |= kinds_named(*word) ?: strchr(*word, ':') ? BIT(LISTED_TRACEPOINT) : LISTED_USUALLY;
    for (char *const *word = words; *word; word++)
        kinds |= g_str_has_prefix(*word, "sdt") ? BIT(LISTED_SDT) : 0;
    return kinds ?: LISTED_USUALLY;
}

/* Whether the glob matches the event's whole name or alias. */
static bool matches(const ListedEvent *entry, const char *pattern)
{
    return fnmatch(pattern, entry->name, FNM_CASEFOLD) == 0 ||
           (entry->alias && fnmatch(pattern, entry->alias, FNM_CASEFOLD) == 0);
}

/* A plain word matches any part of a name, unless it is a tracepoint's whole name. */
static void mark_matches(const GArray *all, const char *word, bool *is_marked)
{
    const u64 kinds = kinds_named(word);
    bool is_exact = kinds || strpbrk(word, "*?[");
    FOR_EACH(ListedEvent, entry, all)
        is_exact |= strchr(word, ':') && matches(entry, word);
    g_autofree char *pattern = is_exact ? g_strdup(word) : g_strdup_printf("*%s*", word);
    FOR_EACH(ListedEvent, entry, all)
        *is_marked++ |= kinds ? kinds & BIT(entry->kind) : matches(entry, pattern);
}

static bool is_on_pmu(const ListedEvent *entry, const EventSources *sources, const char *pattern)
{
    const char *own = entry->kind == LISTED_TRACEPOINT                                ? "tracepoint"
                      : entry->kind == LISTED_SOFTWARE                                ? "software"
                      : entry->kind == LISTED_HARDWARE || entry->kind == LISTED_CACHE ? "cpu"
                                                                                      : entry->pmu;
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (own && pmu_matches(pmu, own) && pmu_matches(pmu, pattern))
            return true;
    return false;
}

static bool is_of_other_core(const ListedEvent *entry, const EventSources *sources)
{
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (sources->only_core && entry->pmu && pmu->is_core && str_equal(pmu->name, entry->pmu))
            return !str_equal(pmu->name, sources->only_core);
    return false;
}

static bool is_available(const ListedEvent *entry, const EventSources *sources)
{
    return (entry->kind != LISTED_HARDWARE && entry->kind != LISTED_CACHE) ||
           (sources->core_count && event_exists(&entry->attr));
}

/* Returns an array of ListedEvent. Generic events that this machine lacks are left out. */
static GArray *search(const Settings *settings, EventSources *sources)
{
    g_autoptr(GArray) all = listing_collect(sources, kinds_searched(settings->words));
    g_autoptr(GArray) markers = kinds_searched(settings->words) & BIT(LISTED_SDT)
                                    ? probe_cache_markers()
                                    : ARRAY_OF(CachedProbe);
    FOR_EACH(CachedProbe, marker, markers)
        ARRAY_ADD(ListedEvent, all, .kind = LISTED_SDT, .name = marker->event,
                  .brief = marker->file);
    g_autofree bool *is_marked = g_new0(bool, all->len + 1);
    for (char *const *word = settings->words; *word; word++)
        mark_matches(all, *word, is_marked);
    GArray *found = ARRAY_OF(ListedEvent);
    for (guint i = 0; i < all->len; i++) {
        const ListedEvent *entry = &g_array_index(all, ListedEvent, i);
        if ((is_marked[i] || !*settings->words) &&
            (settings->includes_deprecated || !entry->is_deprecated) &&
            (!settings->pmu || is_on_pmu(entry, sources, settings->pmu)) &&
            !is_of_other_core(entry, sources) && is_available(entry, sources))
            g_array_append_vals(found, entry, 1);
    }
    return found;
}

/* Unreadable tracepoints are an error only if nothing else was found. */
static bool report_missing_sources(const Settings *settings, EventSources *sources, bool has_found,
                                   MessageFunction *note, GError **error)
{
    const u64 kinds = kinds_searched(settings->words);
    g_autoptr(GError) cause = NULL;
    if (kinds & LISTED_FROM_TABLES && !event_sources_table(sources, error))
        return false;
    if (kinds & BIT(LISTED_TRACEPOINT) && event_sources_tracefs(sources, &cause) < 0) {
        if (!has_found)
            return fail(error, (ErrorKind)cause->code, "%s", cause->message);
        note("note: %s", cause->message);
    }
    const bool lacks_tables = !(kinds & ~LISTED_FROM_TABLES) && !sources->table->is_from_vendor;
    if (has_found && !lacks_tables)
        return true;
    if (kinds == BIT(LISTED_SDT))
        note("note: no cached file has markers (see 'perch buildid-cache --add')");
    else if (kinds == BIT(LISTED_LIBPFM))
        note("note: libpfm4 is not installed, or does not know this processor");
    else if (lacks_tables)
        note("note: " NO_TABLES_ADVICE);
    else if (!(kinds & ~(BIT(LISTED_HARDWARE) | BIT(LISTED_CACHE))))
        note("note: this machine has no such hardware counters ('perch test' says more)");
    else
        note("note: no event matches");
    return true;
}

static void explain_sources(const EventSources *sources)
{
    g_autofree char *id = cpu_id(0);
    terminal_say("the processor is %s", id ?: "unknown");
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        terminal_say("the kernel has the PMU %s, of type %u%s", pmu->name, pmu->type,
                     pmu->is_core ? ", in the cores" : "");
    if (sources->table && sources->table->is_from_vendor)
        terminal_say("the vendor's tables have %u events", sources->table->events->len);
    else if (sources->table)
        terminal_say("no vendor's tables were found for it");
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.layout.shows_briefs = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_excludes(invocation, "json", "raw-dump", error))
        return false;
    settings.words = invocation->words;
    g_auto(EventSources) sources;
    event_sources_init(&sources);
    if (settings.core_kind && !event_sources_choose_core(&sources, settings.core_kind, error))
        return false;
    g_autoptr(GArray) found = search(&settings, &sources);
    if (settings.debugs)
        explain_sources(&sources);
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
    return report_missing_sources(&settings, &sources, found->len, invocation_notifier(invocation),
                                  error);
}

static const Example examples[] = {
    {"list", "everything"},
    {"list 'sched:*'", "the scheduler's tracepoints"},
    {"list metric", "what stat -M takes"},
    {0},
};

const Command command_list = {
    .name = "list",
    .operands =
        "[hw | sw | cache | pmu | tracepoint | sdt | hwmon | metric | metricgroup | PATTERN]...",
    .summary = "List the events and metrics of this machine",
    .options = options,
    .run = run,
    .examples = examples,
    .complete_operand = complete_events_and_metrics,
};

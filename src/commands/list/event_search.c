#include "commands/list/event_search.h"

#include "kernel/perf_event_open.h"

#include <fnmatch.h>

#define ALL_KINDS (BIT(LISTED_KIND_COUNT) - 1)

/* Returns 0 if the word names no kind. */
static u64 kinds_named(const char *word)
{
    static const struct {
        const char *name, *alias;
        u64 kinds;
    } names[] = {
        {"hw", "hardware", BIT(LISTED_HARDWARE)},
        {"sw", "software", BIT(LISTED_SOFTWARE) | BIT(LISTED_TOOL)},
        {"cache", "hwcache", BIT(LISTED_CACHE)},
        {"pmu", "pmus", BIT(LISTED_PMU) | BIT(LISTED_VENDOR)},
        {"tracepoint", "tracepoints", BIT(LISTED_TRACEPOINT)},
        {"metric", "metrics", BIT(LISTED_METRIC)},
        {"metricgroup", "metricgroups", BIT(LISTED_METRIC_GROUP)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (str_equal(word, names[i].name) || str_equal(word, names[i].alias))
            return names[i].kinds;
    return 0;
}

u64 event_search_kinds(const EventSearch *search)
{
    u64 kinds = 0;
    for (char *const *word = search->words; *word; word++)
        kinds |= kinds_named(*word) ?: strchr(*word, ':') ? BIT(LISTED_TRACEPOINT) : ALL_KINDS;
    return kinds ?: ALL_KINDS;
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

static bool is_available(const ListedEvent *entry, const EventSources *sources)
{
    return (entry->kind != LISTED_HARDWARE && entry->kind != LISTED_CACHE) ||
           (sources->core_count && event_exists(&entry->attr));
}

GArray *event_search(const EventSearch *search, EventSources *sources)
{
    g_autoptr(GArray) all = listing_collect(sources, event_search_kinds(search));
    g_autofree bool *is_marked = g_new0(bool, all->len + 1);
    for (char *const *word = search->words; *word; word++)
        mark_matches(all, *word, is_marked);
    GArray *found = ARRAY_OF(ListedEvent);
    for (guint i = 0; i < all->len; i++) {
        const ListedEvent *entry = &g_array_index(all, ListedEvent, i);
        if ((is_marked[i] || !*search->words) &&
            (search->includes_deprecated || !entry->is_deprecated) &&
            (!search->pmu || is_on_pmu(entry, sources, search->pmu)) &&
            is_available(entry, sources))
            g_array_append_vals(found, entry, 1);
    }
    return found;
}

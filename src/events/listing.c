#include "events/listing.h"

#include "events/names.h"
#include "events/tables/pfm.h"
#include "events/tool_events.h"
#include "system/devices/hwmon.h"
#include "system/tracefs.h"

typedef struct {
    GArray *entries;
    u64 kinds;
    Arena *strings;
} Listing;

/* Takes ownership of `text`, and returns a copy in the arena. */
static const char *keep(const Listing *list, char *text)
{
    g_autofree char *owned = text;
    return arena_strdup(list->strings, owned);
}

static void add(const Listing *list, ListedEvent entry)
{
    if (list->kinds & BIT(entry.kind))
        g_array_append_val(list->entries, entry);
}

static void add_standard(const Listing *list)
{
    for (const NamedEvent *event = named_events; event->name; event++)
        add(list, (ListedEvent){.kind = event->type == PERF_TYPE_HARDWARE ? LISTED_HARDWARE
                                                                          : LISTED_SOFTWARE,
                                .name = event->name,
                                .alias = event->alias,
                                .brief = event->description,
                                .attr = {.type = event->type, .config = event->config}});
    for (const NamedToolEvent *event = tool_events; event->name; event++)
        add(list,
            (ListedEvent){.kind = LISTED_TOOL, .name = event->name, .brief = event->description});
    for (u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
        for (u64 i = 0; i < (u64)PERF_COUNT_HW_CACHE_OP_MAX * 2; i++) {
            u64 config = CACHE_CONFIG(cache, i / 2, i % 2);
            add(list, (ListedEvent){.kind = LISTED_CACHE,
                                    .name = keep(list, cache_event_name(config)),
                                    .attr = {.type = PERF_TYPE_HW_CACHE, .config = config}});
        }
    }
}

static void add_aliases(const Listing *list, const Pmu *pmu)
{
    g_autoptr(GPtrArray) names = pmu_alias_names(pmu);
    Alias alias;
    FOR_EACH_POINTER(char, name, names)
        if (pmu_alias(pmu, name, &alias))
            add(list, (ListedEvent){.kind = LISTED_PMU,
                                    .name = keep(list, g_strdup_printf("%s/%s/", pmu->name, name)),
                                    .alias = arena_strdup(list->strings, name),
                                    .pmu = pmu->name,
                                    .definition = alias.terms});
}

static void add_sensors(const Listing *list)
{
    g_autoptr(GArray) sensors = hwmon_sensors();
    FOR_EACH(Sensor, sensor, sensors) {
        char *name = g_strdup_printf("%s/%s/", sensor->device, sensor->name);
        char *brief = g_strdup_printf("%s in %s, from %s, for stat", sensor->description,
                                      sensor->unit, sensor->chip);
        add(list, (ListedEvent){.kind = LISTED_SENSOR,
                                .name = keep(list, name),
                                .alias = sensor->alias,
                                .brief = keep(list, brief)});
    }
}

static void add_form(const Listing *list, const Pmu *pmu)
{
    g_autoptr(GPtrArray) terms = pmu_format_names(pmu);
    if (!terms->len)
        return;
    g_ptr_array_add(terms, NULL);
    add(list, (ListedEvent){.kind = LISTED_FORM,
                            .name = keep(list, g_strconcat(pmu->name, "/TERM=VALUE,.../", NULL)),
                            .pmu = pmu->name,
                            .definition = keep(list, g_strjoinv(", ", (char **)terms->pdata))});
}

static const Pmu *first_matching_pmu(const EventSources *sources, const char *pattern)
{
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (pmu_matches(pmu, pattern))
            return pmu;
    return NULL;
}

static void add_from_libpfm(void *context, const char *name, const char *description)
{
    const Listing *list = context;
    add(list,
        (ListedEvent){.kind = list->kinds & BIT(LISTED_LIBPFM) ? LISTED_LIBPFM : LISTED_VENDOR,
                      .name = keep(list, g_ascii_strdown(name, -1)),
                      .pmu = "cpu",
                      .topic = "libpfm4",
                      .brief = description});
}

static void add_vendor_events(const Listing *list, const EventSources *sources,
                              const VendorTable *table)
{
    FOR_EACH_POINTER(VendorEvent, event, table->events) {
        const Pmu *pmu = first_matching_pmu(sources, event->pmu);
        if (pmu)
            add(list, (ListedEvent){.kind = LISTED_VENDOR,
                                    .name = event->name,
                                    .pmu = pmu->name,
                                    .topic = event->topic,
                                    .brief = event->brief,
                                    .details = event->details,
                                    .definition = event->alias.terms,
                                    .is_deprecated = event->is_deprecated});
    }
}

static void add_metrics(const Listing *list, const VendorTable *table)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_POINTER(VendorMetric, metric, table->metrics) {
        add(list, (ListedEvent){.kind = LISTED_METRIC,
                                .name = metric->name,
                                .pmu = metric->pmu,
                                .topic = metric->groups,
                                .brief = metric->brief,
                                .details = metric->details,
                                .definition = metric->formula});
        g_auto(GStrv) names = g_strsplit(metric->groups, ";", -1);
        for (char **name = names; *name; name++) {
            char *key = (char *)g_intern_string(*name), *before = g_hash_table_lookup(groups, key);
            if (*key)
                g_hash_table_insert(
                    groups, key, g_strconcat(before ?: "", before ? ", " : "", metric->name, NULL));
        }
    }
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(groups), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        add(list, (ListedEvent){.kind = LISTED_METRIC_GROUP,
                                .name = name->data,
                                .brief = arena_strdup(list->strings,
                                                      g_hash_table_lookup(groups, name->data))});
}

static int compare_kinds(const void *a, const void *b)
{
    return COMPARE(((const ListedEvent *)a)->kind, ((const ListedEvent *)b)->kind);
}

GArray *listing_collect(EventSources *sources, u64 kinds)
{
    const Listing *all =
        &(Listing){.entries = ARRAY_OF(ListedEvent), .kinds = kinds, .strings = &sources->listed};
    add_standard(all);
    add(all, (ListedEvent){.kind = LISTED_FORM,
                           .name = "rNNN",
                           .brief = "A hardware event, by its code in hexadecimal"});
    add(all, (ListedEvent){.kind = LISTED_FORM,
                           .name = "mem:ADDRESS[/LENGTH][:rwx]",
                           .brief = "A hardware breakpoint"});
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus) {
        add_aliases(all, pmu);
        add_form(all, pmu);
    }
    if (kinds & BIT(LISTED_SENSOR))
        add_sensors(all);
    const bool has_table = kinds & LISTED_FROM_TABLES && event_sources_table(sources, NULL);
    if (kinds & BIT(LISTED_LIBPFM) ||
        (has_table && !sources->table->events->len && sources->core_count))
        pfm_visit(add_from_libpfm, (void *)all);
    if (has_table) {
        add_vendor_events(all, sources, sources->table);
        add_metrics(all, sources->table);
    }
    if (kinds & BIT(LISTED_TRACEPOINT) && event_sources_tracefs(sources, NULL) >= 0) {
        g_autoptr(GPtrArray) names = tracefs_find_events(sources->tracefs, "*", "*");
        FOR_EACH_POINTER(char, name, names)
            add(all,
                (ListedEvent){.kind = LISTED_TRACEPOINT, .name = arena_strdup(all->strings, name)});
    }
    g_array_sort(all->entries, compare_kinds);
    return all->entries;
}

void listing_offer(EventSources *sources, Suggestion *suggestion)
{
    g_autoptr(GArray) list =
        listing_collect(sources, (BIT(LISTED_FORM) - 1) | BIT(LISTED_TRACEPOINT));
    FOR_EACH(ListedEvent, entry, list) {
        suggestion_offer(suggestion, entry->name);
        suggestion_offer(suggestion, entry->alias ?: entry->name);
    }
}

void listing_offer_on(EventSources *sources, const Pmu *pmu, Suggestion *suggestion)
{
    g_autoptr(GArray) list = listing_collect(sources, BIT(LISTED_PMU) | BIT(LISTED_VENDOR));
    FOR_EACH(ListedEvent, entry, list)
        if (pmu_matches(pmu, entry->pmu))
            suggestion_offer(suggestion, entry->alias ?: entry->name);
}

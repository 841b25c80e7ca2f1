#include "events/metrics/metrics.h"

#include "base/suggestion.h"
#include "events/tables/common_metrics.h"
#include "system/cpu_id.h"
#include "system/sysfs.h"

#include <math.h>

typedef struct {
    FormulaScope scope; /* first, so that a pointer to it is a pointer to the Chooser */
    const MetricOptions *options;
    EventList *list;
    GPtrArray *metrics;                        /* ChosenMetric */
    const VendorMetric *outermost, *innermost; /* of the formulas being expanded */
} Chooser;

static ChosenMetric *chosen_metric_new(const VendorMetric *definition)
{
    const ChosenMetric metric = {
        .definition = definition, .events = g_ptr_array_new(), .origins = ARRAY_OF(u32)};
    return g_memdup2(&metric, sizeof metric);
}

ChosenMetric *chosen_metric_of_event(const VendorMetric *definition, const EventSpec *spec)
{
    ChosenMetric *metric = chosen_metric_new(definition);
    metric->formula = formula_event(&(FormulaScope){.arena = &metric->arena}, spec->typed);
    formula_list_events(metric->formula, metric->events);
    g_array_append_val(metric->origins, spec->origin);
    return metric;
}

void chosen_metric_free(ChosenMetric *metric)
{
    g_ptr_array_unref(metric->events);
    g_array_unref(metric->origins);
    arena_clear(&metric->arena);
    g_free(metric);
}

/* AMD's tables have metrics that are named after their own event. */
static const VendorMetric *find_other_metric(const Chooser *chooser, const char *name)
{
    const VendorMetric *found = NULL;
    FOR_EACH_POINTER(VendorMetric, metric, chooser->list->sources.table->metrics)
        if (metric != chooser->innermost && g_ascii_strcasecmp(metric->name, name) == 0 &&
            (!found || str_equal(metric->pmu, chooser->outermost->pmu)))
            found = metric;
    return found;
}

static const Formula *expand(Chooser *chooser, const VendorMetric *metric, GError **error)
{
    const VendorMetric *outer = chooser->innermost;
    chooser->innermost = metric;
    const Formula *formula = formula_parse(metric->formula, &chooser->scope, error);
    chooser->innermost = outer;
    return formula;
}

/* How many operations an Arm core can issue in a cycle. */
static double issue_width(const EventSources *sources)
{
    const Pmu *core = sources->core_count ? sources->pmus->pdata[0] : NULL;
    i64 slots = core ? sysfs_number(0, "bus/event_source/devices/%s/caps/slots", core->name) : 0;
    return slots ? (double)slots : NAN;
}

/* The facts about this machine that a formula names as "#NAME". False for an unknown name. */
static bool constant_value(const Chooser *chooser, const char *name, double *value)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    if (!str_equal(key, "slots"))
        return tool_constant(key, chooser->options->scope, value);
    *value = issue_width(&chooser->list->sources);
    return true;
}

static const Formula *look_up(FormulaScope *scope, const char *function, const char *name,
                              GError **error)
{
    Chooser *chooser = (Chooser *)scope;
    double number;
    if (!function) {
        const VendorMetric *other = find_other_metric(chooser, name);
        return other ? expand(chooser, other, error) : formula_event(scope, name);
    }
    if (str_equal(function, "has_event")) {
        number = event_list_try(chooser->list, name) > 0;
    } else if (str_equal(function, "source_count")) {
        number = event_list_try(chooser->list, name);
    } else if (str_equal(function, "strcmp_cpuid_str")) {
        g_autofree char *id = cpu_id(0);
        number = id && cpu_id_matches(name, id);
    } else if (!str_equal(function, "#")) {
        return fail_null(error, ERROR_NOT_FOUND, "unknown function '%s'", function);
    } else if (!constant_value(chooser, name, &number)) {
        return fail_null(error, ERROR_NOT_FOUND, "unknown constant '#%s'", name);
    }
    return formula_number(scope, number);
}

static bool is_grouped(const MetricOptions *options, const ChosenMetric *metric)
{
    return !options->avoids_groups && !metric->definition->avoids_groups;
}

static const u32 *origin_in(const ChosenMetric *metric, const char *event)
{
    guint index;
    return g_ptr_array_find(metric->events, event, &index) && index < metric->origins->len
               ? &g_array_index(metric->origins, u32, index)
               : NULL;
}

static bool may_share(const MetricOptions *options, const ChosenMetric *metric,
                      const ChosenMetric *other)
{
    if (options->avoids_sharing || !str_equal(metric->definition->pmu, other->definition->pmu))
        return false;
    /* A grouped metric's counts must cover the same time, so they must all come from one group. */
    for (guint i = 0; is_grouped(options, metric) && i < metric->events->len; i++)
        if (!is_grouped(options, other) || !origin_in(other, metric->events->pdata[i]))
            return false;
    return true;
}

static const u32 *shared_origin(const Chooser *chooser, const ChosenMetric *metric,
                                const char *event)
{
    FOR_EACH_POINTER(ChosenMetric, other, chooser->metrics)
        if (other != metric && origin_in(other, event) &&
            may_share(chooser->options, metric, other))
            return origin_in(other, event);
    return NULL;
}

static u32 added_origin(const EventList *list, guint first, const char *event)
{
    while (first < list->specs->len && ((EventSpec *)list->specs->pdata[first])->typed != event)
        first++;
    return first < list->specs->len ? ((EventSpec *)list->specs->pdata[first])->origin : UINT32_MAX;
}

static bool add_events(Chooser *chooser, ChosenMetric *metric, GError **error)
{
    EventList *list = chooser->list;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_POINTER(char, event, metric->events)
        if (!shared_origin(chooser, metric, event))
            g_string_append_printf(text, text->len ? ",%s" : "%s", event);
    if (text->len && is_grouped(chooser->options, metric))
        g_string_append(g_string_prepend(text, "{"), "}:W");
    const guint first = list->specs->len;
    if (text->len && !event_list_parse(list, text->str, error))
        return false;
    FOR_EACH_POINTER(char, event, metric->events) {
        const u32 *shared = shared_origin(chooser, metric, event);
        u32 origin = shared ? *shared : added_origin(list, first, event);
        g_array_append_val(metric->origins, origin);
    }
    return true;
}

static bool parse_formula(Chooser *chooser, ChosenMetric *metric, GError **error)
{
    chooser->scope = (FormulaScope){.look_up = look_up, .arena = &metric->arena};
    chooser->outermost = metric->definition;
    if (!(metric->formula = expand(chooser, metric->definition, error)))
        return false;
    formula_list_events(metric->formula, metric->events);
    if (!metric->events->len) /* a metric is shown on an event's line, so it needs one */
        g_ptr_array_add(metric->events, (char *)g_intern_string(DURATION_EVENT));
    return true;
}

static bool is_named(const VendorMetric *metric, const char *name, Suggestion *suggestion)
{
    g_autofree char *all = g_strconcat(metric->name, ";", metric->groups, NULL);
    g_auto(GStrv) names = g_strsplit(all, ";", -1);
    for (char **own = names; *own; own++) {
        if (**own && g_ascii_strcasecmp(*own, name) == 0)
            return true;
        if (suggestion)
            suggestion_offer(suggestion, *own);
    }
    return false;
}

static bool fail_unknown_metric(const VendorTable *table, const char *name, GError **error)
{
    Suggestion suggestion = {.typed = name};
    FOR_EACH_POINTER(VendorMetric, metric, table->metrics)
        is_named(metric, name, &suggestion);
    g_autofree char *hint = suggestion_hint(
        &suggestion, table->is_from_vendor ? " (see 'perch list metric')" : ": " NO_TABLES_ADVICE);
    return fail(error, ERROR_NOT_FOUND, "unknown metric '%s'%s", name, hint);
}

static bool add_named(const EventSources *sources, const char *name, GPtrArray *metrics)
{
    bool is_known = false;
    FOR_EACH_POINTER(VendorMetric, definition, sources->table->metrics) {
        if (!is_named(definition, name, NULL) ||
            (sources->only_core && g_str_has_prefix(definition->pmu, "cpu_") &&
             !str_equal(definition->pmu, sources->only_core)))
            continue;
        ChosenMetric *chosen = NULL;
        FOR_EACH_POINTER(ChosenMetric, metric, metrics)
            chosen = metric->definition == definition ? metric : chosen;
        if (!chosen) {
            chosen = chosen_metric_new(definition);
            g_ptr_array_add(metrics, chosen);
        }
        chosen->is_named |= g_ascii_strcasecmp(definition->name, name) == 0;
        is_known = true;
    }
    return is_known;
}

static bool add_topdown_level(const EventSources *sources, u64 level, GPtrArray *metrics)
{
    /* As Intel, Arm and AMD call them. */
    const char *const prefixes[] = {"TopdownL", "Topdown_L", "PipelineL"};
    bool is_known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *name = g_strdup_printf("%s%" PRIu64, prefixes[i], level);
        is_known |= add_named(sources, name, metrics);
    }
    return is_known;
}

static bool add_topdown(const EventSources *sources, u64 last, GPtrArray *metrics, GError **error)
{
    if (!sources->table->is_from_vendor)
        return fail(error, ERROR_UNSUPPORTED, NO_TABLES_ADVICE);
    u64 level = 1;
    while (level <= last && add_topdown_level(sources, level, metrics))
        level++;
    return level > (last == DEEPEST_TOPDOWN_LEVEL ? 1 : last) ||
           fail(error, ERROR_UNSUPPORTED,
                "this processor's tables have no top-down metrics of level %" PRIu64, level);
}

static bool add_group(const EventSources *sources, const char *group, const char *subject,
                      GPtrArray *metrics, GError **error)
{
    return add_named(sources, group, metrics) ||
           fail(error, ERROR_UNSUPPORTED, "this processor has no events that count %s", subject);
}

/* The metrics that have options of their own. */
static bool add_presets(const MetricOptions *options, EventSources *sources, GPtrArray *metrics,
                        GError **error)
{
    if ((options->topdown_level || options->of_smis || options->of_transactions) &&
        !event_sources_table(sources, error))
        return false;
    return (!options->topdown_level ||
            add_topdown(sources, options->topdown_level, metrics, error)) &&
           (!options->of_smis ||
            add_group(sources, SMI_METRICS, "system management interrupts", metrics, error)) &&
           (!options->of_transactions ||
            add_group(sources, TRANSACTION_METRICS, "memory transactions", metrics, error));
}

static int compare_event_counts(const void *a, const void *b)
{
    return COMPARE((*(ChosenMetric *const *)b)->events->len,
                   (*(ChosenMetric *const *)a)->events->len);
}

typedef bool MetricStep(Chooser *chooser, ChosenMetric *metric, GError **error);

static bool run_step(Chooser *chooser, MetricStep *step, GError **error)
{
    EventSources *sources = &chooser->list->sources;
    GPtrArray *metrics = chooser->metrics;
    const char *only_core = sources->only_core;
    for (guint i = 0; i < metrics->len;) {
        ChosenMetric *metric = metrics->pdata[i];
        g_autoptr(GError) failure = NULL;
        /* A metric for one kind of core uses that kind's events. */
        if (g_str_has_prefix(metric->definition->pmu, "cpu_"))
            sources->only_core = metric->definition->pmu;
        const bool is_done = step(chooser, metric, &failure);
        sources->only_core = only_core;
        if (is_done) {
            i++;
        } else if (metric->is_named || metrics->len == 1) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "cannot measure %s: ", metric->definition->name);
            return false;
        } else {
            chooser->options->warn("warning: left out %s: %.*s", metric->definition->name,
                                   (int)strcspn(failure->message, "\n"), failure->message);
            g_ptr_array_remove_index(metrics, i);
        }
    }
    return true;
}

GPtrArray *metrics_choose(const MetricOptions *options, EventList *list, GError **error)
{
    EventSources *sources = &list->sources;
    g_autoptr(GPtrArray) metrics = POINTERS_FREED_BY(chosen_metric_free);
    FOR_EACH_POINTER(char, text, options->names) {
        g_auto(GStrv) names = g_strsplit(*text ? text : " ", ",", -1);
        for (char **name = names; *name; name++)
            if (!event_sources_table(sources, error) ||
                !(add_named(sources, g_strstrip(*name), metrics) ||
                  fail_unknown_metric(sources->table, *name, error)))
                return NULL;
    }
    if (!add_presets(options, sources, metrics, error))
        return NULL;
    Chooser chooser = {.options = options, .list = list, .metrics = metrics};
    if (!run_step(&chooser, parse_formula, error))
        return NULL;
    /* The largest groups come first, so that smaller ones can be found within them. */
    g_ptr_array_sort(metrics, compare_event_counts);
    return run_step(&chooser, add_events, error) ? g_steal_pointer(&metrics) : NULL;
}

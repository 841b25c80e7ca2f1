#include "commands/stat/event_choice.h"

#include "commands/stat/root_ports.h"
#include "events/core_time.h"
#include "kernel/perf_event_open.h"
#include "system/cgroup.h"

/* Few processors count stalled cycles, so leave these events out where they cannot be opened. */
static bool add_stalls(EventList *list, GError **error)
{
    const Attr frontend = {.type = PERF_TYPE_HARDWARE,
                           .config = PERF_COUNT_HW_STALLED_CYCLES_FRONTEND};
    const Attr backend = {.type = PERF_TYPE_HARDWARE,
                          .config = PERF_COUNT_HW_STALLED_CYCLES_BACKEND};
    return (event_probe(frontend) || event_list_parse(list, "stalled-cycles-frontend", error)) &&
           (event_probe(backend) || event_list_parse(list, "stalled-cycles-backend", error));
}

static bool add_defaults(EventList *list, bool of_whole_cpus, GError **error)
{
    return event_list_parse(list, of_whole_cpus ? "cpu-clock" : "task-clock", error) &&
           event_list_parse(list, "context-switches,cpu-migrations,page-faults,cycles", error) &&
           add_stalls(list, error) &&
           event_list_parse(list, "instructions,branches,branch-misses", error);
}

static bool add_details(EventList *list, unsigned detail, GError **error)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    for (size_t i = 0; i < MIN(detail, G_N_ELEMENTS(levels)); i++)
        if (!event_list_parse(list, levels[i], error))
            return false;
    return true;
}

/* Adds the events and metrics that were asked for, in one cgroup or with NULL in none. */
static bool add_events(const EventChoice *choice, bool of_whole_cpus, const char *cgroup,
                       EventList *list, GPtrArray *metrics, GError **error)
{
    const guint first = list->specs->len;
    const bool wants_defaults = !selection_has_events(&choice->selection) &&
                                !metrics_are_wanted(&choice->metrics) && !choice->counts_nothing;
    if (!selection_begin(&choice->selection, list, error) ||
        (wants_defaults && !add_defaults(list, of_whole_cpus, error)) ||
        !add_details(list, choice->detail, error))
        return false;
    GPtrArray *added = metrics_choose(&choice->metrics, list, error);
    if (!added)
        return false;
    FOR_EACH_POINTER(ChosenMetric, metric, added)
        metric->cgroup = cgroup;
    g_ptr_array_extend_and_steal(metrics, added);
    for (guint i = first; cgroup && i < list->specs->len; i++)
        ((EventSpec *)list->specs->pdata[i])->cgroup = cgroup;
    return true;
}

/* Patterns may overlap. */
static void remove_repeats(GPtrArray *names)
{
    guint first;
    for (guint i = names->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(names, names->pdata[i], g_str_equal, &first) &&
            first < i)
            g_ptr_array_remove_index(names, i);
}

GPtrArray *event_choice_apply(const EventChoice *choice, bool of_whole_cpus, EventList *list,
                              GError **error)
{
    g_autoptr(GPtrArray) metrics = POINTERS_FREED_BY(chosen_metric_free);
    if ((choice->core_kind &&
         !event_sources_choose_core(&list->sources, choice->core_kind, error)) ||
        (choice->pmus && !event_sources_choose_pmus(&list->sources, choice->pmus, error)))
        return NULL;
    if (choice->ports)
        return root_ports_add_events(choice->ports, list, metrics, error)
                   ? g_steal_pointer(&metrics)
                   : NULL;
    g_autoptr(GPtrArray) cgroups =
        choice->each_cgroup ? cgroups_named(choice->each_cgroup, error) : NULL;
    if (choice->each_cgroup && !cgroups)
        return NULL;
    if (cgroups)
        remove_repeats(cgroups);
    for (guint i = 0; i < (cgroups ? cgroups->len : 1); i++)
        if (!add_events(choice, of_whole_cpus, cgroups ? g_intern_string(cgroups->pdata[i]) : NULL,
                        list, metrics, error))
            return NULL;
    if (!selection_finish(&choice->selection, list, error))
        return NULL;
    if (!of_whole_cpus)
        core_timers_add(list);
    return g_steal_pointer(&metrics);
}

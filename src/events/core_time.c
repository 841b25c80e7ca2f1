#include "events/core_time.h"

#define TIMER_PREFIX "time-on-"

/* Events that are not multiplexed miss nearly the same time, differing only by being started and
 * read one by one. A multiplexing interval is a millisecond or more. */
#define LEAST_MULTIPLEXED_NS 200e3

typedef struct {
    const Pmu *pmu;
    double least, most, sum; /* shares of the time that its events ran; `sum` is over groups */
    unsigned groups;
    double enabled;
} Kind;

static Kind *kind_for(GArray *kinds, const Pmu *pmu)
{
    FOR_EACH(Kind, kind, kinds)
        if (kind->pmu == pmu)
            return kind;
    ARRAY_ADD(Kind, kinds, .pmu = pmu, .least = 1);
    return &g_array_index(kinds, Kind, kinds->len - 1);
}

/* How strong the evidence is that this kind's events were multiplexed, from -1 to 2. */
static int multiplexing_evidence(const Kind *kind)
{
    return (kind->most - kind->least) * kind->enabled > LEAST_MULTIPLEXED_NS ? 2
           : !kind->most                                                     ? -1
                                                                             : kind->groups > 1;
}

/* A thread was on a kind of core for at least as long as any of that kind's events ran. Time in
 * which no event ran goes to the kinds whose events were multiplexed. */
static double share_of(const GArray *kinds, const Kind *kind)
{
    if (kinds->len == 1) /* during multiplexing, some group is always running */
        return multiplexing_evidence(kind) == 2 ? CLAMP(kind->sum, kind->most, 1) : kind->most;
    int likeliest = 0;
    double seen = 0, of_likeliest = 0;
    FOR_EACH(Kind, each, kinds)
        likeliest = MAX(likeliest, multiplexing_evidence(each));
    FOR_EACH(Kind, each, kinds) {
        seen += each->most;
        of_likeliest += multiplexing_evidence(each) == likeliest ? each->most : 0;
    }
    return seen < 1 && multiplexing_evidence(kind) == likeliest
               ? kind->most + (1 - seen) * kind->most / of_likeliest
               : kind->most;
}

void core_times_compute_due(GArray *times)
{
    g_autoptr(GArray) kinds = ARRAY_OF(Kind);
    FOR_EACH(CoreTime, time, times) {
        if (time->enabled <= 0)
            continue;
        Kind *kind = kind_for(kinds, time->kind);
        const double share = MIN(time->running / time->enabled, 1);
        kind->least = MIN(kind->least, share);
        kind->most = MAX(kind->most, share);
        kind->sum += time->leads ? share : 0;
        kind->groups += time->leads;
        kind->enabled = MAX(kind->enabled, time->enabled);
    }
    FOR_EACH(CoreTime, time, times)
        time->due =
            time->enabled > 0 ? time->enabled * share_of(kinds, kind_for(kinds, time->kind)) : 0;
}

const Pmu *event_core_kind(const GPtrArray *specs, const EventSpec *spec)
{
    if (spec->pmu && spec->pmu->is_core)
        return spec->pmu->is_one_kind ? spec->pmu : NULL;
    for (u32 i = spec->event.leader; i < event_group_end(specs, spec->event.leader); i++) {
        const Pmu *pmu = ((const EventSpec *)specs->pdata[i])->pmu;
        if (pmu && pmu->is_one_kind)
            return pmu;
    }
    return NULL;
}

static bool has_events_on(const EventList *list, const Pmu *pmu)
{
    FOR_EACH_POINTER(EventSpec, spec, list->specs)
        if (pmu ? spec->pmu == pmu : event_spec_is_in_core(spec))
            return true;
    return false;
}

void core_timers_add(EventList *list)
{
    if (!has_events_on(list, NULL))
        return;
    FOR_EACH_POINTER(Pmu, pmu, list->sources.pmus) {
        if (!pmu->is_one_kind || has_events_on(list, pmu))
            continue;
        EventSpec *timer = event_spec_new(
            &(Attr){.type = PERF_TYPE_HARDWARE,
                    .config = (u64)pmu->type << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_INSTRUCTIONS,
                    .flags = ATTR_EXCLUDE_LEVELS & ~ATTR_EXCLUDE_USER});
        timer->pmu = pmu;
        timer->names_levels = true;
        timer->origin = list->origin_count++;
        timer->event.index = timer->event.leader = list->specs->len;
        timer->event.name = g_strconcat(TIMER_PREFIX, pmu->name, "//", NULL);
        timer->typed = g_intern_string(timer->event.name);
        g_ptr_array_add(list->specs, timer);
    }
}

const char *core_timer_pmu(const char *name)
{
    return g_str_has_prefix(name, TIMER_PREFIX) && g_str_has_suffix(name, "//")
               ? name + strlen(TIMER_PREFIX)
               : NULL;
}

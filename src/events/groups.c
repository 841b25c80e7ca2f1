#include "events/groups.h"

/* On Intel's cores since Ice Lake, the "topdown" events are shares of the "slots" counter. They
 * work only in a group that it leads. */
enum { CODE_AND_MASK = 0xffff, SLOTS = 0x400, FIRST_TOPDOWN = 0x8000, LAST_TOPDOWN = 0x8700 };
/* Since Sapphire Rapids, loads can be sampled only in a group behind this event. */
enum { LOADS_AUX = 0x8203 };

static bool is_on_core_with(const EventSpec *spec, const char *name)
{
    Alias alias;
    return event_spec_is_in_core(spec) && !attr_is_generic(&spec->event.attr) &&
           pmu_alias(spec->pmu, name, &alias);
}

static bool is_slots(const EventSpec *spec)
{
    return (spec->event.attr.config & CODE_AND_MASK) == SLOTS && is_on_core_with(spec, "slots");
}

static bool is_loads_aux(const EventSpec *spec)
{
    return (spec->event.attr.config & CODE_AND_MASK) == LOADS_AUX &&
           is_on_core_with(spec, "mem-loads-aux");
}

static bool is_topdown(const EventSpec *spec)
{
    u64 code = spec->event.attr.config & CODE_AND_MASK;
    return !(u8)code && code >= FIRST_TOPDOWN && code <= LAST_TOPDOWN &&
           is_on_core_with(spec, "slots");
}

/* A software event can join any group. */
static const Pmu *hardware_of(const EventSpec *spec)
{
    u32 type = spec->event.attr.type;
    bool is_software =
        type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT;
    /* The time stamp counter and its like are read by software too. */
    return is_software || (!event_spec_is_in_core(spec) && !event_spec_is_uncore(spec)) ? NULL
                                                                                        : spec->pmu;
}

static EventSpec *append(EventList *list, const EventSpec *original, u32 leader)
{
    EventSpec *spec = event_spec_copy(original);
    spec->event.index = list->specs->len;
    spec->event.leader = leader;
    g_ptr_array_add(list->specs, spec);
    return spec;
}

static void add_slots_like(EventList *list, const EventSpec *topdown)
{
    EventSpec *slots = append(list, topdown, list->specs->len);
    g_autofree char *name = g_strconcat(topdown->pmu->name, "/slots/", NULL);
    slots->typed = "slots";
    slots->origin = list->origin_count++;
    slots->event.attr.config = SLOTS;
    event_set_name(&slots->event, list->sources.core_count > 1 ? name : slots->typed,
                   RECORD_MAX_SIZE);
}

static int place_in_group(const EventSpec *spec)
{
    return is_slots(spec) ? 0 : is_topdown(spec) ? 1 : 2;
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE(place_in_group(*(EventSpec *const *)a), place_in_group(*(EventSpec *const *)b));
}

static void add_members(EventList *list, GPtrArray *members, const Pmu *pmu, const char *name)
{
    const u32 first = list->specs->len;
    bool has_topdown = false;
    FOR_EACH_POINTER(EventSpec, member, members)
        has_topdown |= is_topdown(member);
    if (has_topdown) {
        g_ptr_array_sort(members, compare_places);
        /* There is only one slots counter, but with --group each -e adds a slots event. */
        while (is_slots(members->pdata[0]) && is_slots(members->pdata[1]))
            g_ptr_array_remove_index(members, 1);
        if (!is_slots(members->pdata[0]))
            add_slots_like(list, members->pdata[0]);
    }
    FOR_EACH_POINTER(EventSpec, member, members) {
        EventSpec *spec = append(list, member, first), *leader = list->specs->pdata[first];
        spec->needs_slots = is_topdown(spec);
        event_spec_restrict_cpus(spec, pmu && pmu->is_core ? pmu->cpus : NULL);
        /* The kernel accepts these flags only on a leader. */
        const u64 shared = spec->event.attr.flags & (ATTR_PINNED | ATTR_EXCLUSIVE);
        spec->event.attr.flags &= ~shared;
        leader->event.attr.flags |= shared;
    }
    if (list->specs->len > first + 1)
        ((Event *)list->specs->pdata[first])->group_name = g_strdup(name);
}

void event_list_add_group(EventList *list, const GPtrArray *specs, const char *name)
{
    g_autoptr(GPtrArray) pmus = g_ptr_array_new();
    unsigned core_count = 0;
    bool reads_values = false;
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        reads_values |= spec->reads_values;
        if (!hardware_of(spec) || g_ptr_array_find(pmus, spec->pmu, NULL))
            continue;
        g_ptr_array_add(pmus, (Pmu *)spec->pmu);
        core_count += spec->pmu->is_core;
    }
    /* In the group of one kind of core, a software event would miss the time spent on the other
     * kinds. So it stays apart, unless samples must read it: then each kind gets a copy. */
    const bool software_joins = core_count == 1 || (core_count && reads_values);
    if (!software_joins)
        g_ptr_array_add(pmus, NULL);
    for (guint i = 0; i < pmus->len; i++) {
        const Pmu *pmu = pmus->pdata[i];
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        FOR_EACH_POINTER(EventSpec, spec, specs)
            if (!spec->tool &&
                (hardware_of(spec) ? spec->pmu == pmu : !pmu || (pmu->is_core && software_joins)))
                g_ptr_array_add(members, spec);
        add_members(list, members, pmu, name);
    }
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->tool)
            append(list, spec, list->specs->len);
}

void event_list_add_singly(EventList *list, const GPtrArray *specs, GPtrArray *topdown)
{
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        if (is_slots(spec) || is_topdown(spec))
            g_ptr_array_add(topdown, event_spec_copy(spec));
        else
            append(list, spec, list->specs->len);
    }
}

EventSpec *event_group_sampler(const GPtrArray *specs, u32 leader)
{
    const u32 end = event_group_end(specs, leader);
    u32 first = leader;
    for (u32 i = leader + 1; i < end; i++)
        if (((const EventSpec *)specs->pdata[i])->needs_slots)
            first = i + 1;
    first += first + 1 < end && is_loads_aux(specs->pdata[first]);
    return first < end ? specs->pdata[first] : NULL;
}

bool event_group_split(GPtrArray *specs, u32 leader)
{
    const u32 end = event_group_end(specs, leader);
    for (u32 i = leader + 1; i < end; i++) {
        EventSpec *member = specs->pdata[i];
        member->event.leader = member->needs_slots ? leader : i;
    }
    if (event_group_end(specs, leader) == leader + 1)
        g_clear_pointer(&((Event *)specs->pdata[leader])->group_name, g_free);
    return event_group_end(specs, leader) < end;
}

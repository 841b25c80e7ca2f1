#include "record/rings/cpu_groups.h"

#include "base/error.h"
#include "base/os/resources.h"
#include "system/cpu_list.h"
#include "system/topology.h"

/* An unwinder keeps up with several times as many busy CPUs, at the default rate. */
enum { CPUS_PER_GROUP = 16 };
/* Each group has buffers and a cache of rules, which a small container has no room for. */
enum { MEMORY_PER_GROUP = 256 << 20 };

static void cpu_group_clear(void *argument)
{
    CpuGroup *group = argument;
    g_clear_pointer(&group->cpus, g_array_unref);
    g_clear_pointer(&group->affinity, g_array_unref);
}

static GArray *cpu_groups_new(void)
{
    GArray *groups = ARRAY_OF(CpuGroup);
    g_array_set_clear_func(groups, cpu_group_clear);
    return groups;
}

static bool parse_mask(const char *text, GArray *groups, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, "/", -1);
    if (g_strv_length(halves) != 2)
        return fail(error, ERROR_INVALID,
                    "'%s' is not cpu, core, package, numa, or CPUS/AFFINITY such as 0-3/3:4-7/7",
                    text);
    CpuGroup *group = ARRAY_SLOT(CpuGroup, groups, groups->len - 1);
    if (!(group->cpus = cpu_list_parse(halves[0], error)) ||
        !(group->affinity = cpu_list_parse(halves[1], error)))
        return false;
    for (const CpuGroup *earlier = (CpuGroup *)groups->data; earlier < group; earlier++) {
        g_autoptr(GArray) shared = cpu_list_common(earlier->cpus, group->cpus);
        if (shared->len)
            return fail(error, ERROR_INVALID, "CPU %d is in two groups",
                        g_array_index(shared, int, 0));
    }
    return true;
}

static GArray *parse_masks(const char *text, GError **error)
{
    g_autoptr(GArray) groups = cpu_groups_new();
    g_auto(GStrv) masks = g_strsplit(text, ":", -1);
    for (char **mask = masks; *mask; mask++)
        if (!parse_mask(*mask, g_array_set_size(groups, groups->len + 1), error))
            return NULL;
    return g_steal_pointer(&groups);
}

bool grouping_parse(const char *text, Grouping *grouping, GError **error)
{
    static const char *const names[] = {[GROUP_BY_CPU] = "cpu",
                                        [GROUP_BY_CORE] = "core",
                                        [GROUP_BY_PACKAGE] = "package",
                                        [GROUP_BY_NODE] = "numa"};
    *grouping = (Grouping){.kind = GROUP_BY_CPU, .masks = text};
    while (text && *text && grouping->kind < GROUP_BY_MASKS &&
           g_ascii_strcasecmp(text, names[grouping->kind]) != 0)
        grouping->kind++;
    if (grouping->kind != GROUP_BY_MASKS)
        return true;
    g_autoptr(GArray) groups = parse_masks(text, error);
    return groups;
}

/* False if none is left. */
static bool keep_only(GArray **cpus, const GArray *kept)
{
    g_autoptr(GArray) all = *cpus;
    *cpus = cpu_list_common(all, kept);
    return (*cpus)->len;
}

static GArray *groups_by_masks(const char *masks, const Target *target, GError **error)
{
    g_autoptr(GArray) groups = parse_masks(masks, error);
    for (guint i = groups ? groups->len : 0; i--;) {
        CpuGroup *group = &g_array_index(groups, CpuGroup, i);
        if (!keep_only(&group->cpus, target->online) ||
            !keep_only(&group->affinity, target->online))
            return fail_null(error, ERROR_INVALID,
                             "--threads: a list of group %u has no CPU that is online", i + 1);
        if (!keep_only(&group->cpus, target->cpus))
            g_array_remove_index(groups, i);
    }
    if (groups && !groups->len)
        return fail_null(error, ERROR_INVALID, "--threads names none of the CPUs of -C");
    return g_steal_pointer(&groups);
}

typedef struct {
    int cpu;
    CpuPlace place;
} PlacedCpu;

/* 0 if the two belong in one group of that kind. */
static int compare_places(const void *left, const void *right, void *context)
{
    const PlacedCpu *a = left, *b = right;
    const int by_node = COMPARE(a->place.node, b->place.node),
              by_package = COMPARE(a->place.socket, b->place.socket),
              by_core = by_package ?: COMPARE(a->place.first_thread, b->place.first_thread);
    switch (*(const GroupingKind *)context) {
    case GROUP_BY_CORE:
        return by_core;
    case GROUP_BY_PACKAGE:
        return by_package;
    case GROUP_BY_NODE:
        return by_node;
    default:
        return by_node ?: by_core ?: COMPARE(a->cpu, b->cpu);
    }
}

static GArray *sorted_by_place(const GArray *cpus, GroupingKind kind)
{
    g_autoptr(GArray) places = topology_of_host();
    GArray *sorted = ARRAY_OF(PlacedCpu);
    FOR_EACH(int, cpu, cpus)
        ARRAY_ADD(PlacedCpu, sorted, .cpu = *cpu,
                  .place = *ARRAY_SLOT(CpuPlace, places, (guint)*cpu));
    g_array_sort_with_data(sorted, compare_places, &kind);
    return sorted;
}

static void add_to_group(GArray *groups, guint index, int cpu)
{
    CpuGroup *group = ARRAY_SLOT(CpuGroup, groups, index);
    group->cpus = group->cpus ?: ARRAY_OF(int);
    g_array_append_val(group->cpus, cpu);
}

static GArray *groups_by_place(GroupingKind kind, const GArray *cpus)
{
    g_autoptr(GArray) sorted = sorted_by_place(cpus, kind);
    GArray *groups = cpu_groups_new();
    FOR_EACH(PlacedCpu, each, sorted) {
        const bool is_first = !groups->len || compare_places(each - 1, each, &kind) != 0;
        add_to_group(groups, is_first ? groups->len : groups->len - 1, each->cpu);
    }
    FOR_EACH(CpuGroup, group, groups)
        group->affinity = g_array_ref(group->cpus);
    return groups;
}

/* Equal groups of neighbours. They are not pinned, so the scheduler can use any idle CPU. */
static GArray *default_groups(const GArray *cpus)
{
    GArray *groups = cpu_groups_new();
    if (cpus->len <= CPUS_PER_GROUP)
        return groups;
    const u64 wanted = (cpus->len + CPUS_PER_GROUP - 1) / CPUS_PER_GROUP,
              affordable = resources_memory() / MEMORY_PER_GROUP, count = MIN(wanted, affordable);
    if (count < 2)
        return groups;
    g_autoptr(GArray) sorted = sorted_by_place(cpus, GROUP_BY_DEFAULT);
    for (guint i = 0; i < sorted->len; i++)
        add_to_group(groups, (guint)(i * count / sorted->len),
                     g_array_index(sorted, PlacedCpu, i).cpu);
    FOR_EACH(CpuGroup, group, groups)
        g_array_sort(group->cpus, compare_ints);
    return groups;
}

GArray *cpu_groups_choose(const Grouping *grouping, const Target *target, GError **error)
{
    if (grouping->kind == GROUP_BY_DEFAULT)
        return default_groups(target->cpus);
    return grouping->kind == GROUP_BY_MASKS ? groups_by_masks(grouping->masks, target, error)
                                            : groups_by_place(grouping->kind, target->cpus);
}

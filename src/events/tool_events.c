#include "events/tool_events.h"

#include "system/cpu_id.h"
#include "system/devices/hwmon.h"
#include "system/sysfs.h"
#include "system/topology.h"

#include <unistd.h>

const NamedToolEvent tool_events[] = {
    {DURATION_EVENT, TOOL_DURATION, "Time by the wall clock, for stat"},
    {"user_time", TOOL_USER_TIME, "The command's time in user code, for stat"},
    {"system_time", TOOL_SYSTEM_TIME, "The command's time in the kernel, for stat"},
    {"num_cpus", TOOL_CONSTANT, "How many CPUs there are, online or not"},
    {"num_cpus_online", TOOL_CONSTANT, "How many CPUs are online"},
    {"num_cores", TOOL_CONSTANT, "How many cores those are on"},
    {"num_dies", TOOL_CONSTANT, "How many dies those are on"},
    {"num_packages", TOOL_CONSTANT, "How many sockets those are in"},
    {"smt_on", TOOL_CONSTANT, "1 if a core runs several hardware threads"},
    {"has_pmem", TOOL_CONSTANT, "1 if there is persistent memory"},
    {"system_tsc_freq", TOOL_CONSTANT, "The time stamp counter's ticks in a second"},
    {"target_cpu", TOOL_CONSTANT, "1 if stat counts CPUs, and 0 if threads"},
    {"core_wide", TOOL_CONSTANT, "1 if stat counts every thread of every core"},
    {0},
};

static EventSpec *add(GPtrArray *found, ToolEvent kind, const char *source)
{
    EventSpec *spec =
        event_spec_new(&(Attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY});
    spec->tool = kind;
    spec->tool_source = source;
    spec->unit = tool_event_is_time(kind) ? "ns" : NULL;
    spec->is_gauge = !tool_event_is_time(kind);
    g_ptr_array_add(found, spec);
    return spec;
}

static void find_sensors(const char *pmu, const char *name, GPtrArray *found)
{
    g_autoptr(GArray) sensors = hwmon_sensors();
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    FOR_EACH(Sensor, sensor, sensors)
        if ((!pmu || str_equal(pmu, sensor->device) || str_equal(pmu, sensor->chip)) &&
            (str_equal(name, sensor->name) || g_strcmp0(name, sensor->alias) == 0))
            g_ptr_array_add(matches, sensor);
    FOR_EACH_POINTER(Sensor, sensor, matches) {
        EventSpec *spec = add(found, TOOL_SENSOR, sensor->path);
        spec->unit = sensor->unit;
        spec->scale = sensor->scale;
        spec->is_gauge = !sensor->accumulates;
        /* Each has a row, as a sum of temperatures means nothing. Chips' names may repeat. */
        spec->names_itself = matches->len > 1;
        if (spec->names_itself)
            spec->event.name = g_strdup_printf("%s/%s/", sensor->device, name);
    }
}

void tool_events_find(const char *pmu, const char *name, GPtrArray *found)
{
    for (const NamedToolEvent *event = tool_events; event->name; event++)
        if ((!pmu || str_equal(pmu, "tool")) && str_equal(name, event->name))
            add(found, event->kind, event->name);
    if (hwmon_may_name(name))
        find_sensors(pmu, name, found);
}

static double count_places(size_t depth)
{
    g_autoptr(GArray) places = topology_of_host();
    return topology_count(places, depth);
}

static bool has_persistent_memory(void)
{
    g_autoptr(GPtrArray) tables = sysfs_list("firmware/acpi/tables");
    return g_ptr_array_find_with_equal_func(tables, "NFIT", g_str_equal, NULL);
}

bool tool_constant(const char *name, CountedScope scope, double *value)
{
    if (str_equal(name, "smt_on"))
        *value = sysfs_number(0, "devices/system/cpu/smt/active") != 0;
    else if (str_equal(name, "core_wide"))
        *value = scope == COUNTS_ALL_CPUS;
    else if (str_equal(name, "target_cpu"))
        *value = scope != COUNTS_THREADS;
    else if (str_equal(name, "num_packages"))
        *value = count_places(BY_SOCKET);
    else if (str_equal(name, "num_dies"))
        *value = count_places(BY_DIE);
    else if (str_equal(name, "num_cores"))
        *value = count_places(BY_CORE);
    else if (str_equal(name, "num_cpus"))
        *value = (double)sysconf(_SC_NPROCESSORS_CONF);
    else if (str_equal(name, "num_cpus_online"))
        *value = (double)sysconf(_SC_NPROCESSORS_ONLN);
    else if (str_equal(name, "system_tsc_freq"))
        *value = cpu_tsc_frequency();
    else if (str_equal(name, "has_pmem"))
        *value = has_persistent_memory();
    else
        return false;
    return true;
}

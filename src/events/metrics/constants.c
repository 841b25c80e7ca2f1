#include "events/metrics/constants.h"

#include "system/cpu_id.h"
#include "system/sysfs.h"
#include "system/topology.h"

#include <math.h>
#include <unistd.h>

static double count_of(size_t depth)
{
    g_autoptr(GArray) places = topology_of_host();
    return topology_count(places, depth);
}

/* How many operations an Arm core can issue in a cycle. */
static double issue_width(const EventSources *sources)
{
    const Pmu *core = sources->core_count ? sources->pmus->pdata[0] : NULL;
    i64 slots = core ? sysfs_number(0, "bus/event_source/devices/%s/caps/slots", core->name) : 0;
    return slots ? (double)slots : NAN;
}

static bool has_persistent_memory(void)
{
    g_autoptr(GPtrArray) tables = sysfs_list("firmware/acpi/tables");
    return g_ptr_array_find_with_equal_func(tables, "NFIT", g_str_equal, NULL);
}

bool constant_value(const char *name, const EventSources *sources, bool counts_whole_cores,
                    double *value)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    const bool has_smt = sysfs_number(0, "devices/system/cpu/smt/active");
    if (str_equal(key, "smt_on"))
        *value = has_smt;
    else if (str_equal(key, "core_wide"))
        *value = counts_whole_cores;
    else if (str_equal(key, "num_packages"))
        *value = count_of(BY_SOCKET);
    else if (str_equal(key, "num_dies"))
        *value = count_of(BY_DIE);
    else if (str_equal(key, "num_cores"))
        *value = count_of(BY_CORE);
    else if (str_equal(key, "num_cpus") || str_equal(key, "num_cpus_online"))
        *value = (double)sysconf(str_equal(key, "num_cpus") ? _SC_NPROCESSORS_CONF
                                                            : _SC_NPROCESSORS_ONLN);
    else if (str_equal(key, "system_tsc_freq"))
        *value = cpu_tsc_frequency();
    else if (str_equal(key, "slots"))
        *value = issue_width(sources);
    else if (str_equal(key, "has_pmem"))
        *value = has_persistent_memory();
    else
        return false;
    return true;
}

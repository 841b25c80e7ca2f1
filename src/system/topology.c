#include "system/topology.h"

#include "system/cpu_list.h"
#include "system/sysfs.h"

#include <unistd.h>

#define TOPOLOGY "devices/system/cpu/cpu%d/topology/"

static void assign_nodes(GArray *places)
{
    g_autoptr(GPtrArray) names = sysfs_list("devices/system/node");
    FOR_EACH_POINTER(char, name, names) {
        g_autofree char *list = sysfs_text("devices/system/node/%s/cpulist", name);
        g_autoptr(GArray) cpus = list ? cpu_list_parse(list, NULL) : NULL;
        if (!cpus)
            continue;
        const i32 node = (i32)g_ascii_strtoll(name + strlen("node"), NULL, 10);
        FOR_EACH(int, cpu, cpus)
            if ((guint)*cpu < places->len)
                g_array_index(places, CpuPlace, *cpu).node = node;
    }
}

GArray *topology_of_host(void)
{
    GArray *places = ARRAY_OF(CpuPlace);
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        i64 die = sysfs_number(0, TOPOLOGY "die_id", cpu);
        CpuPlace place = {
            .socket = (i32)sysfs_number(-1, TOPOLOGY "physical_package_id", cpu),
            .die = (i32)MAX(die, 0),
            .core = (i32)sysfs_number(-1, TOPOLOGY "core_id", cpu),
        };
        g_array_append_val(places, place);
    }
    assign_nodes(places);
    return places;
}

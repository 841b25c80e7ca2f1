#include "system/topology.h"

#include "system/sysfs.h"

#include <unistd.h>

#define TOPOLOGY "devices/system/cpu/cpu%d/topology/"

static void assign_nodes(GArray *places)
{
    g_autoptr(GPtrArray) names = sysfs_list("devices/system/node");
    FOR_EACH_POINTER(char, name, names) {
        g_autoptr(GArray) cpus = sysfs_cpus("devices/system/node/%s/cpulist", name);
        if (!cpus)
            continue;
        const i32 node = (i32)g_ascii_strtoll(name + strlen("node"), NULL, 10);
        FOR_EACH(int, cpu, cpus)
            if ((guint)*cpu < places->len)
                g_array_index(places, CpuPlace, *cpu).node = node;
    }
}

/* Copies a member of one CPU's CpuPlace to its siblings in `list`, which saves reading their files.
 */
static void copy_to_siblings(GArray *places, int cpu, const char *list, size_t offset, size_t size)
{
    g_autoptr(GArray) siblings = sysfs_cpus(TOPOLOGY "%s", cpu, list);
    CpuPlace *all = (CpuPlace *)places->data;
    if (!siblings)
        return;
    FOR_EACH(int, sibling, siblings)
        if (*sibling > cpu && (guint)*sibling < places->len)
            memcpy((u8 *)&all[*sibling] + offset, (u8 *)&all[cpu] + offset, size);
}

static i32 read_id(int cpu, const char *name)
{
    return (i32)MAX(sysfs_number(0, TOPOLOGY "%s", cpu, name), 0);
}

static void read_place(GArray *places, int cpu, bool has_threads)
{
    CpuPlace *place = &g_array_index(places, CpuPlace, cpu);
    if (place->socket < 0) {
        place->socket = read_id(cpu, "physical_package_id");
        copy_to_siblings(places, cpu, "core_siblings_list", offsetof(CpuPlace, socket),
                         sizeof(i32));
    }
    if (place->die < 0) {
        const i64 die = sysfs_number(-1, TOPOLOGY "die_id", cpu);
        place->die = (i32)MAX(die, 0);
        /* Without die_id, as on Arm, each socket is one die. */
        copy_to_siblings(places, cpu, die < 0 ? "core_siblings_list" : "die_cpus_list",
                         offsetof(CpuPlace, die), sizeof(i32));
    }
    if (place->core < 0) {
        place->core = read_id(cpu, "core_id");
        place->first_thread = cpu;
        if (has_threads)
            copy_to_siblings(places, cpu, "thread_siblings_list", offsetof(CpuPlace, core),
                             2 * sizeof(i32));
    }
}

GArray *topology_of_host(void)
{
    g_autoptr(GArray) online = sysfs_cpus("devices/system/cpu/online");
    g_autoptr(GArray) present = sysfs_cpus("devices/system/cpu/present");
    const GArray *all = present ?: online;
    const int count =
        all ? g_array_index(all, int, all->len - 1) + 1 : (int)sysconf(_SC_NPROCESSORS_CONF);
    GArray *places = ARRAY_OF(CpuPlace);
    for (int cpu = 0; cpu < count; cpu++)
        ARRAY_ADD(CpuPlace, places, .socket = -1, .die = -1, .core = -1);
    g_autofree char *threading = sysfs_text("devices/system/cpu/smt/control");
    const bool has_threads = !g_strv_contains(
        (const char *const[]){"off", "forceoff", "notsupported", NULL}, threading ?: "");
    for (int cpu = 0; cpu < count; cpu++)
        if (!online || sorted_ints_have(online, cpu))
            read_place(places, cpu, has_threads);
    assign_nodes(places);
    return places;
}

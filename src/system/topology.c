#include "system/topology.h"

#include "system/sysfs.h"

#include <unistd.h>

#define TOPOLOGY "devices/system/cpu/cpu%d/topology/"
#define CACHE "devices/system/cpu/cpu%d/cache/index%u/"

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

enum { MOST_INDICES = 8 };

/* The cache at one sysfs index of one kind of core, as it was last read. */
typedef struct {
    CpuCache cache;
    unsigned seen, seen_private; /* times read; and of those, times that it was private to a core */
} CacheTemplate;

typedef struct {
    const GArray *places;
    GArray *caches;
    u8 *is_known; /* for each CPU, a bit for each index */
} CacheScan;

static const char *cache_text(int cpu, unsigned index, const char *name)
{
    g_autofree char *text = sysfs_text(CACHE "%s", cpu, index, name);
    return g_intern_string(text ?: "");
}

static CpuCache read_details(int cpu, unsigned index, const char *size)
{
    return (CpuCache){.level = (u32)sysfs_number(0, CACHE "level", cpu, index),
                      .line_size = (u32)sysfs_number(0, CACHE "coherency_line_size", cpu, index),
                      .sets = (u32)sysfs_number(0, CACHE "number_of_sets", cpu, index),
                      .ways = (u32)sysfs_number(0, CACHE "ways_of_associativity", cpu, index),
                      .type = cache_text(cpu, index, "type"),
                      .size = size};
}

/* Reading every file would take thousands of calls on a large machine, so use the fact that cores
 * of one kind have the same private caches. Each shared cache is read, as their sizes may differ.
 */
static bool add_cache(CacheScan *scan, int cpu, unsigned index, CacheTemplate *template)
{
    g_autoptr(GArray) cpus = topology_threads_of(scan->places, cpu);
    /* One core does not prove that a cache is private, as its other sharers may be offline. */
    if (template->seen < 2 || template->seen_private < template->seen) {
        GArray *sharers = sysfs_cpus(CACHE "shared_cpu_list", cpu, index);
        if (!sharers)
            return false;
        const char *size = cache_text(cpu, index, "size");
        template->seen++;
        template->seen_private +=
            sharers->len == cpus->len && (!template->cache.size || size == template->cache.size);
        if (size != template->cache.size)
            template->cache = read_details(cpu, index, size);
        g_array_unref(cpus);
        cpus = sharers;
    }
    FOR_EACH(int, sharer, cpus)
        if ((guint)*sharer < scan->places->len)
            scan->is_known[*sharer] |= (u8)BIT(index);
    g_autofree char *list = topology_list_text(cpus);
    CpuCache cache = template->cache;
    cache.cpus = g_intern_string(list);
    g_array_append_val(scan->caches, cache);
    return true;
}

static guint kind_of(const GPtrArray *kinds, int cpu)
{
    guint kind = 0;
    while (kind < kinds->len && !sorted_ints_have(kinds->pdata[kind], cpu))
        kind++;
    return kind;
}

static int compare_levels(const void *a, const void *b)
{
    return COMPARE(((const CpuCache *)a)->level, ((const CpuCache *)b)->level);
}

GArray *caches_of_host(const GArray *places, const GPtrArray *kinds)
{
    typedef struct {
        bool is_listed;
        unsigned count;
        CacheTemplate templates[MOST_INDICES];
    } Kind;
    g_autofree Kind *known_kinds = g_new0(Kind, kinds->len + 1);
    g_autofree u8 *is_known = g_new0(u8, places->len);
    CacheScan scan = {.places = places, .caches = ARRAY_OF(CpuCache), .is_known = is_known};
    for (int cpu = 0; cpu < (int)places->len; cpu++) {
        if (g_array_index(places, CpuPlace, cpu).core < 0)
            continue;
        Kind *kind = &known_kinds[kind_of(kinds, cpu)];
        const unsigned most = kind->is_listed ? kind->count : MOST_INDICES;
        unsigned index = 0;
        while (index < most && (is_known[cpu] & BIT(index) ||
                                add_cache(&scan, cpu, index, &kind->templates[index])))
            index++;
        kind->count = MAX(kind->count, index);
        kind->is_listed = true;
    }
    g_array_sort(scan.caches, compare_levels);
    return scan.caches;
}

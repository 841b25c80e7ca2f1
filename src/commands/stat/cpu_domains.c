#include "commands/stat/cpu_domains.h"

#include "base/error.h"
#include "system/cpu_list.h"
#include "system/sysfs.h"
#include "system/topology.h"

/* Returns whether the cache is of one of the CPUs. */
static bool assign_cache(GArray *domains, const CpuCache *cache)
{
    g_autoptr(GArray) cpus = cpu_list_parse(cache->cpus, NULL);
    if (!cpus || !cpus->len || g_array_index(cpus, guint, 0) >= domains->len)
        return false;
    CpuDomain *all = (CpuDomain *)domains->data;
    FOR_EACH(int, cpu, cpus)
        if ((guint)*cpu < domains->len && all[*cpu].level <= (i32)cache->level)
            all[*cpu] = (CpuDomain){.level = (i32)cache->level, .id = g_array_index(cpus, int, 0)};
    return true;
}

static GArray *cache_domains(const GArray *caches, const GArray *places, u32 level,
                             const char *source, GError **error)
{
    g_autoptr(GArray) domains = ARRAY_OF(CpuDomain);
    while (domains->len < places->len)
        ARRAY_ADD(CpuDomain, domains, .level = (i32)level, .id = -1);
    bool has_any = false;
    FOR_EACH(CpuCache, cache, caches)
        if (!level || cache->level == level)
            has_any |= assign_cache(domains, cache);
    if (has_any)
        return g_steal_pointer(&domains);
    return level ? fail_null(error, ERROR_NOT_FOUND, "--per-cache: %s describes no L%u cache",
                             source, level)
                 : fail_null(error, ERROR_NOT_FOUND,
                             "--per-cache: %s describes no caches (try --per-die)", source);
}

GArray *cache_domains_of_host(const GArray *places, const GPtrArray *pmus, u32 level,
                              GError **error)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    FOR_EACH_POINTER(Pmu, pmu, pmus)
        if (pmu->is_core && pmu->cpus)
            g_ptr_array_add(kinds, pmu->cpus);
    g_autoptr(GArray) caches = caches_of_host(places, kinds);
    return cache_domains(caches, places, level, "the kernel", error);
}

GArray *cache_domains_read(const Header *header, const GArray *places, u32 level, GError **error)
{
    g_autoptr(GArray) caches = ARRAY_OF(CpuCache);
    Cursor in = header_feature(header, FEATURE_CACHE);
    cursor_u32(&in); /* the version */
    for (u32 left = cursor_u32(&in); left && !in.overrun; left--) {
        CpuCache cache = {.level = cursor_u32(&in)};
        cursor_skip(&in, 3 * sizeof(u32)); /* its lines, sets and ways */
        cache.type = feature_string(&in);
        cache.size = feature_string(&in);
        cache.cpus = feature_string(&in);
        if (!in.overrun)
            g_array_append_val(caches, cache);
    }
    return cache_domains(caches, places, level, "the recording", error);
}

/* Where the kernel knows of no clusters, each die is one. */
GArray *cluster_domains_of_host(const GArray *places)
{
    GArray *domains = ARRAY_OF(CpuDomain);
    for (guint cpu = 0; cpu < places->len; cpu++) {
        const i64 id = sysfs_number(0, "devices/system/cpu/cpu%u/topology/cluster_id", cpu);
        ARRAY_ADD(CpuDomain, domains, .id = (i32)MAX(id, 0));
    }
    return domains;
}

bool nodes_read(const Header *header, GArray *places)
{
    Cursor in = header_feature(header, FEATURE_NUMA_TOPOLOGY);
    for (u32 left = cursor_u32(&in); left && !in.overrun; left--) {
        const i32 node = (i32)cursor_u32(&in);
        cursor_skip(&in, 2 * sizeof(u64)); /* its memory */
        g_autoptr(GArray) cpus = cpu_list_parse(feature_string(&in), NULL);
        if (!cpus)
            continue;
        FOR_EACH(int, cpu, cpus)
            if ((guint)*cpu < places->len)
                g_array_index(places, CpuPlace, *cpu).node = node;
    }
    return !in.overrun;
}

#include "system/caches.h"

#include "system/cpu_list.h"
#include "system/sysfs.h"

#define CACHE "devices/system/cpu/cpu%d/cache/index%u/"

enum { MOST_INDICES = 8 };

/* The cache at one index of a kind of core, as it was last read. */
typedef struct {
    CpuCache cache;
    unsigned seen, seen_private; /* to one core */
} Pattern;

typedef struct {
    const GArray *places;
    GArray *caches;
    u8 *is_known; /* for each CPU, a bit for each index */
} Survey;

static const char *cache_text(int cpu, unsigned index, const char *name)
{
    g_autofree char *text = sysfs_text(CACHE "%s", cpu, index, name);
    return g_intern_string(text ?: "");
}

static CpuCache read_details(int cpu, unsigned index, const char *size)
{
    return (CpuCache){(u32)sysfs_number(0, CACHE "level", cpu, index),
                      (u32)sysfs_number(0, CACHE "coherency_line_size", cpu, index),
                      (u32)sysfs_number(0, CACHE "number_of_sets", cpu, index),
                      (u32)sysfs_number(0, CACHE "ways_of_associativity", cpu, index),
                      cache_text(cpu, index, "type"),
                      size};
}

/*
 * Reading every file would take thousands of calls on a large machine. Cores of one kind have the
 * same private caches. A shared one is read once, as its size may differ from the last one's.
 */
static bool add_cache(Survey *survey, int cpu, unsigned index, Pattern *pattern)
{
    g_autoptr(GArray) cpus = topology_threads_of(survey->places, cpu);
    /* One core is no proof, as those that it shares with may be offline. */
    if (pattern->seen < 2 || pattern->seen_private < pattern->seen) {
        g_autofree char *text = sysfs_text(CACHE "shared_cpu_list", cpu, index);
        GArray *sharers = text ? cpu_list_parse(text, NULL) : NULL;
        if (!sharers)
            return false;
        const char *size = cache_text(cpu, index, "size");
        pattern->seen++;
        pattern->seen_private +=
            sharers->len == cpus->len && (!pattern->cache.size || size == pattern->cache.size);
        if (size != pattern->cache.size)
            pattern->cache = read_details(cpu, index, size);
        g_array_unref(cpus);
        cpus = sharers;
    }
    FOR_EACH(int, sharer, cpus)
        if ((guint)*sharer < survey->places->len)
            survey->is_known[*sharer] |= (u8)BIT(index);
    g_autofree char *list = topology_list_text(cpus);
    CpuCache cache = pattern->cache;
    cache.cpus = g_intern_string(list);
    g_array_append_val(survey->caches, cache);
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
        Pattern patterns[MOST_INDICES];
    } Kind;
    g_autofree Kind *known_kinds = g_new0(Kind, kinds->len + 1);
    g_autofree u8 *is_known = g_new0(u8, places->len);
    Survey survey = {places, ARRAY_OF(CpuCache), is_known};
    for (int cpu = 0; cpu < (int)places->len; cpu++) {
        if (g_array_index(places, CpuPlace, cpu).core < 0)
            continue;
        Kind *kind = &known_kinds[kind_of(kinds, cpu)];
        const unsigned most = kind->is_listed ? kind->count : MOST_INDICES;
        unsigned index = 0;
        while (index < most && (is_known[cpu] & BIT(index) ||
                                add_cache(&survey, cpu, index, &kind->patterns[index])))
            index++;
        kind->count = MAX(kind->count, index);
        kind->is_listed = true;
    }
    g_array_sort(survey.caches, compare_levels);
    return survey.caches;
}

#include "perfdata/topology.h"

#include "perfdata/pack.h"

static void skip_strings(Cursor *in)
{
    for (u32 count = cursor_u32(in); count && !in->overrun; count--)
        feature_string(in);
}

GArray *topology_read(const Header *header)
{
    GArray *places = ARRAY_OF(CpuPlace);
    Cursor in = header_feature(header, FEATURE_CPU_TOPOLOGY);
    skip_strings(&in); /* the CPUs of each socket */
    skip_strings(&in); /* and of each core */
    Cursor pairs = cursor_split(&in, 2 * sizeof(u32) * header_cpu_counts(header).available);
    skip_strings(&in); /* and of each die */
    while (cursor_left(&pairs)) {
        CpuPlace place = {.core = (i32)cursor_u32(&pairs), .die = (i32)cursor_u32(&in)};
        place.socket = (i32)cursor_u32(&pairs);
        g_array_append_val(places, place);
    }
    return places;
}

GArray *topology_threads_of(const GArray *places, int cpu)
{
    GArray *threads = ARRAY_OF(int);
    const CpuPlace *all = (const CpuPlace *)places->data;
    for (int other = all[cpu].first_thread; other < (int)places->len; other++)
        if (memcmp(&all[other], &all[cpu], BY_CORE * sizeof(i32)) == 0)
            g_array_append_val(threads, other);
    return threads;
}

char *topology_list_text(const GArray *cpus)
{
    GString *text = g_string_new(NULL);
    const int *all = (const int *)cpus->data;
    for (guint first = 0, last; first < cpus->len; first = last + 1) {
        for (last = first; last + 1 < cpus->len && all[last + 1] == all[last] + 1;)
            last++;
        g_string_append_printf(text, first ? ",%d" : "%d", all[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", all[last]);
    }
    return g_string_free(text, false);
}

/* The CPUs that share a socket, a die or a core, as arrays of ints. */
static GPtrArray *sibling_lists(const GArray *places, size_t depth)
{
    GPtrArray *lists = POINTERS_FREED_BY(g_array_unref);
    g_autoptr(InternTable) seen = intern_table_new(sizeof(GArray *));
    for (int cpu = 0; cpu < (int)places->len; cpu++) {
        const CpuPlace *place = &g_array_index(places, CpuPlace, cpu);
        if (place->core < 0)
            continue;
        GArray **list = intern(seen, place, depth * sizeof(i32));
        if (!*list)
            g_ptr_array_add(lists, *list = ARRAY_OF(int));
        g_array_append_val(*list, cpu);
    }
    return lists;
}

unsigned topology_count(const GArray *places, size_t depth)
{
    g_autoptr(GPtrArray) lists = sibling_lists(places, depth);
    return lists->len;
}

static void pack_siblings(GByteArray *out, const GArray *places, size_t depth)
{
    g_autoptr(GPtrArray) lists = sibling_lists(places, depth);
    pack_u32(out, lists->len);
    FOR_EACH_POINTER(GArray, list, lists) {
        g_autofree char *text = topology_list_text(list);
        pack_feature_string(out, text);
    }
}

GBytes *topology_pack(const GArray *places)
{
    GByteArray *out = g_byte_array_new();
    pack_siblings(out, places, BY_SOCKET);
    pack_siblings(out, places, BY_CORE);
    FOR_EACH(CpuPlace, place, places) {
        pack_u32(out, (u32)place->core);
        pack_u32(out, (u32)place->socket);
    }
    pack_siblings(out, places, BY_DIE);
    FOR_EACH(CpuPlace, place, places)
        pack_u32(out, (u32)place->die);
    return g_byte_array_free_to_bytes(out);
}

GBytes *topology_pack_caches(const GArray *caches)
{
    enum { VERSION = 1 };
    if (!caches->len)
        return NULL;
    GByteArray *out = g_byte_array_new();
    pack_u32(out, VERSION);
    pack_u32(out, caches->len);
    FOR_EACH(CpuCache, cache, caches) {
        const u32 numbers[] = {cache->level, cache->line_size, cache->sets, cache->ways};
        pack_bytes(out, numbers, sizeof numbers);
        pack_short_feature_string(out, cache->type);
        pack_short_feature_string(out, cache->size);
        pack_short_feature_string(out, cache->cpus);
    }
    return g_byte_array_free_to_bytes(out);
}

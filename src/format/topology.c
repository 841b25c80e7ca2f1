#include "format/topology.h"

#include "format/packing.h"

static void skip_strings(Cursor *in)
{
    for (u32 count = cursor_u32(in); count && !in->overrun; count--)
        feature_string(in);
}

GArray *topology_read(const Header *header)
{
    GArray *places = ARRAY_OF(CpuPlace);
    Cursor in = header_feature(header, FEATURE_CPU_TOPOLOGY);
    Cursor count = header_feature(header, FEATURE_CPU_COUNT);
    skip_strings(&in); /* the CPUs of each socket */
    skip_strings(&in); /* and of each core */
    Cursor pairs = cursor_split(&in, 2 * sizeof(u32) * cursor_u32(&count));
    skip_strings(&in); /* and of each die */
    while (cursor_left(&pairs)) {
        CpuPlace place = {.core = (i32)cursor_u32(&pairs), .die = (i32)cursor_u32(&in)};
        place.socket = (i32)cursor_u32(&pairs);
        g_array_append_val(places, place);
    }
    return places;
}

static void list_free(void *list)
{
    g_string_free(list, true);
}

/* The CPUs that share a socket, a die or a core, as lists such as "0,1,2". */
static GPtrArray *sibling_lists(const GArray *places, size_t depth)
{
    GPtrArray *lists = POINTERS_FREED_BY(list_free);
    g_autoptr(InternTable) seen = intern_table_new(sizeof(GString *));
    for (guint cpu = 0; cpu < places->len; cpu++) {
        const CpuPlace *place = &g_array_index(places, CpuPlace, cpu);
        if (place->core < 0)
            continue;
        GString **list = intern(seen, place, depth * sizeof(i32));
        if (!*list)
            g_ptr_array_add(lists, *list = g_string_new(NULL));
        g_string_append_printf(*list, (*list)->len ? ",%u" : "%u", cpu);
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
    FOR_EACH_POINTER(GString, list, lists)
        pack_feature_string(out, list->str);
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

#include "symbols/build_id_list.h"

#include "base/intern.h"
#include "perfdata/pack.h"
#include "symbols/cache/cache_binary.h"

GArray *build_id_list_without_repeats(const GArray *entries)
{
    GArray *list = ARRAY_OF(BuildIdRecord);
    g_autoptr(InternTable) seen = intern_table_new(sizeof(bool));
    FOR_EACH(BuildIdRecord, entry, entries) {
        g_autofree char *key = g_strconcat(build_id_text(&entry->id).hex, entry->path, NULL);
        bool *is_listed = intern(seen, key, strlen(key));
        if (entry->id.size && !*is_listed)
            g_array_append_val(list, *entry);
        *is_listed = true;
    }
    return list;
}

BuildIdRecord build_id_list_entry(const Binary *binary)
{
    return (BuildIdRecord){.id = binary_build_id(binary),
                           .cpu_mode = binary_is_file(binary) ? PERF_RECORD_MISC_USER
                                                              : PERF_RECORD_MISC_KERNEL,
                           .path = binary->identity.path};
}

GArray *build_id_list_of(const GPtrArray *binaries)
{
    g_autoptr(GArray) entries = g_array_set_size(ARRAY_OF(BuildIdRecord), binaries->len);
    for (guint i = 0; i < binaries->len; i++)
        g_array_index(entries, BuildIdRecord, i) = build_id_list_entry(binaries->pdata[i]);
    return build_id_list_without_repeats(entries);
}

GBytes *build_id_list_pack(const GArray *entries)
{
    GByteArray *table = g_byte_array_new();
    FOR_EACH(BuildIdRecord, entry, entries)
        pack_build_id(table, 0, entry);
    return g_byte_array_free_to_bytes(table);
}

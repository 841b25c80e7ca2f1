#include "analysis/build_ids.h"

#include "analysis/hits.h"
#include "binary/keep.h"
#include "format/packing.h"

static void add_once(GArray *list, InternTable *seen, BuildIdRecord entry)
{
    g_autofree char *key = g_strconcat(build_id_text(&entry.id).hex, entry.path, NULL);
    bool *is_listed = intern(seen, key, strlen(key));
    if (entry.id.size && !*is_listed)
        g_array_append_val(list, entry);
    *is_listed = true;
}

static GArray *entries_for(const GPtrArray *binaries)
{
    GArray *list = ARRAY_OF(BuildIdRecord);
    g_autoptr(InternTable) seen = intern_table_new(sizeof(bool));
    FOR_EACH_POINTER(Binary, binary, binaries) {
        u8 mode = binary_is_file(binary) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
        add_once(list, seen, (BuildIdRecord){binary_build_id(binary), mode, binary->identity.path});
    }
    return list;
}

GArray *build_ids_list(Session *session, bool only_hit)
{
    g_autoptr(GArray) table = header_build_ids(session->header);
    if (only_hit || !table->len) {
        g_auto(Hits) hits = hits_find(session);
        return entries_for(hits.binaries);
    }
    GArray *list = ARRAY_OF(BuildIdRecord);
    g_autoptr(InternTable) seen = intern_table_new(sizeof(bool));
    FOR_EACH(BuildIdRecord, entry, table)
        add_once(list, seen, *entry);
    return list;
}

GPtrArray *build_ids_add(Session *session, Writer *writer, GError **error)
{
    g_auto(Hits) hits = hits_find(session);
    g_autoptr(GArray) list = entries_for(hits.binaries);
    GByteArray *table = g_byte_array_new();
    FOR_EACH(BuildIdRecord, entry, list)
        pack_build_id(table, &entry->id, entry->path, entry->cpu_mode);
    writer_set_feature(writer, FEATURE_BUILD_ID, g_byte_array_free_to_bytes(table));
    const u64 times[] = {hits.first_time, hits.last_time};
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, g_bytes_new(times, sizeof times));
    if (writer_finish(writer, error))
        return g_steal_pointer(&hits.binaries);
    /* The longer table has overwritten the old one, for which there is still room. */
    writer_set_feature(writer, FEATURE_BUILD_ID, NULL);
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, NULL);
    writer_finish(writer, NULL);
    return NULL;
}

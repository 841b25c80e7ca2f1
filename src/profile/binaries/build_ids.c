#include "profile/binaries/build_ids.h"

#include "profile/binaries/hit_binaries.h"
#include "symbols/build_id_list.h"
#include "symbols/cache/build_id_cache.h"

GArray *build_ids_list(Session *session, bool only_hit)
{
    g_autoptr(GArray) table = header_build_ids(session->header);
    if (table->len && !only_hit)
        return build_id_list_without_repeats(table);
    g_autoptr(GPtrArray) hit = hit_binaries_find(session);
    return build_id_list_of(hit);
}

static bool is_cached(const char *root, const BuildId *id)
{
    static const char *const items[] = {CACHED_ELF, CACHED_VDSO, CACHED_KALLSYMS, CACHED_JIT};
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        if (build_id_cache_has(root, id, items[i]))
            return true;
    return false;
}

GArray *build_ids_uncached(Session *session, const char *root)
{
    g_autoptr(GArray) all = build_ids_list(session, false);
    GArray *missing = ARRAY_OF(BuildIdRecord);
    FOR_EACH(BuildIdRecord, record, all)
        if (!build_id_is_of_lost_file(&record->id) && !is_cached(root, &record->id))
            g_array_append_vals(missing, record, 1);
    return missing;
}

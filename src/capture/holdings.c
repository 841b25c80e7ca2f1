#include "capture/holdings.h"

#include "binary/build_cache.h"
#include "binary/id_list.h"
#include "binary/keep.h"
#include "capture/jit_files.h"
#include "kernel/clock.h"

enum { MOST_IN_MEMORY = 256 << 20, LARGEST_QUICK_COPY = 64 << 20, AMPLE_ROOM = 1 << 30 };

struct Holdings {
    const Catalog *catalog;
    HoldingOptions options;
    char *cache;
    u64 began_at, memory_left;
    GArray *is_hit;  /* bool, by binary */
    GPtrArray *hit;  /* in order of their first hits */
    guint caught_up; /* of those, how many have been seen to */
    GPtrArray *put_off;
    GHashTable *jit_files; /* by pid */
    GPtrArray *left_behind;
    GArray *stand_ins; /* BuildIdRecord */
    Arena arena;
    bool has_added;
    GError *trouble; /* the first, after which the cache is left alone */
};

Holdings *holdings_new(const Catalog *catalog, const HoldingOptions *options)
{
    Holdings *holdings = g_new(Holdings, 1);
    *holdings = (Holdings){
        catalog,
        *options,
        build_cache_root(),
        clock_now(CLOCK_REALTIME),
        MOST_IN_MEMORY,
        .is_hit = ARRAY_OF(bool),
        .hit = g_ptr_array_new(),
        .put_off = g_ptr_array_new(),
        .jit_files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)jit_files_free),
        .left_behind = POINTERS_FREED_BY(jit_files_free),
        .stand_ins = ARRAY_OF(BuildIdRecord),
    };
    return holdings;
}

void holdings_free(Holdings *holdings)
{
    g_free(holdings->cache);
    g_array_unref(holdings->is_hit);
    g_ptr_array_unref(holdings->hit);
    g_ptr_array_unref(holdings->put_off);
    g_hash_table_unref(holdings->jit_files);
    g_ptr_array_unref(holdings->left_behind);
    g_array_unref(holdings->stand_ins);
    arena_clear(&holdings->arena);
    g_clear_error(&holdings->trouble);
    g_free(holdings);
}

static void hold_jit_file(Holdings *holdings, const Binary *binary, const MmapRecord *mapping)
{
    JitFiles *files = g_hash_table_lookup(holdings->jit_files, GINT_TO_POINTER(mapping->pid));
    if (!files && (files = jit_files_new(mapping->pid)))
        g_hash_table_insert(holdings->jit_files, GINT_TO_POINTER(mapping->pid), files);
    if (files && binary->identity.kind == BINARY_JIT_DUMP)
        jit_files_add_dump(files, binary, mapping);
    else if (files)
        files->code = binary;
}

bool holdings_see_mapping(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                          bool is_new)
{
    const HoldingOptions *options = &holdings->options;
    if (binary_is_jit(binary) && options->caches && options->lists_build_ids)
        hold_jit_file(holdings, binary, mapping);
    /* A 64-bit program's vdso is the same as perch's own. */
    if (!binary_is_file(binary) || str_equal(binary->identity.path, VDSO_NAME))
        return false;
    const bool is_late = binary_hold(binary, mapping, is_new ? &holdings->memory_left : &(u64){0});
    if (is_late)
        g_ptr_array_add(holdings->put_off, (void *)binary);
    return is_late;
}

void holdings_see_exit(Holdings *holdings, pid_t pid)
{
    void *files;
    if (g_hash_table_steal_extended(holdings->jit_files, GINT_TO_POINTER(pid), NULL, &files))
        g_ptr_array_add(holdings->left_behind, files);
}

void holdings_see_places(Holdings *holdings, const Stack *places)
{
    if (G_UNLIKELY(holdings->is_hit->len < catalog_binaries(holdings->catalog)->len))
        g_array_set_size(holdings->is_hit, catalog_binaries(holdings->catalog)->len);
    for (const Frame *frame = places->frames; frame < places->frames + places->depth; frame++) {
        bool *is_hit = &g_array_index(holdings->is_hit, bool, frame->binary);
        if (G_UNLIKELY(!*is_hit))
            g_ptr_array_add(holdings->hit,
                            (void *)catalog_binary(holdings->catalog, frame->binary));
        *is_hit = true;
    }
}

static bool is_hit(const Holdings *holdings, const Binary *binary)
{
    return binary && binary->index < holdings->is_hit->len &&
           g_array_index(holdings->is_hit, bool, binary->index);
}

static void add_stand_in(Holdings *holdings, const Binary *binary, BuildId id)
{
    g_autofree char *path = binary_stand_in_path(&binary->identity);
    const BuildIdRecord entry = {id, PERF_RECORD_MISC_USER,
                                 arena_string(&holdings->arena, path, strlen(path))};
    g_array_append_val(holdings->stand_ins, entry);
}

static void keep_binary(Holdings *holdings, const Binary *binary)
{
    const HoldingOptions *options = &holdings->options;
    Keeping keeping = {binary_build_id(binary)};
    if (options->caches && !holdings->trouble && (keeping.id.size || options->lists_build_ids))
        binary_keep(binary, &keeping, &holdings->trouble);
    holdings->has_added |= keeping.is_new;
    if (keeping.id.size && !binary->identity.build_id.size && binary->identity.kind == BINARY_FILE)
        add_stand_in(holdings, binary, keeping.id);
}

static void keep_jit_file(Holdings *holdings, const JitFiles *files, const Binary *binary, u64 most)
{
    g_autoptr(GBytes) content =
        binary && !holdings->trouble ? jit_files_read(files, binary, most) : NULL;
    if (!content)
        return;
    const KeptFile kept = {build_id_stand_in(bytes_view(content)), binary->identity.path,
                           CACHED_JIT, content};
    if (!build_is_cached(holdings->cache, &kept.id, kept.item) &&
        !build_cache_add(holdings->cache, &kept, NULL, &holdings->trouble))
        return;
    build_cache_touch(holdings->cache, &kept.id);
    holdings->has_added = true;
    add_stand_in(holdings, binary, kept.id);
}

static void keep_jit_files(Holdings *holdings, JitFiles *files, u64 most)
{
    jit_files_look(files);
    keep_jit_file(holdings, files, files->code, most);
    keep_jit_file(holdings, files, files->dump, most);
}

/* The cache must not fill a disk that the recording may be on. */
static bool has_ample_room(const Holdings *holdings)
{
    return build_cache_room(holdings->cache) > AMPLE_ROOM;
}

/* The next process in a container may have the same number, and write over them. */
static void keep_left_behind(Holdings *holdings, bool is_ending)
{
    for (guint i = holdings->left_behind->len; i--;) {
        JitFiles *files = holdings->left_behind->pdata[i];
        const bool is_wanted =
            is_hit(holdings, files->code) || (holdings->options.has_late_samples && !is_ending);
        if (is_wanted && !is_ending && !has_ample_room(holdings))
            continue;
        if (is_wanted)
            keep_jit_files(holdings, files, UINT64_MAX);
        g_ptr_array_remove_index(holdings->left_behind, i);
    }
}

void holdings_catch_up(Holdings *holdings)
{
    while (holdings->caught_up < holdings->hit->len) {
        const Binary *binary = holdings->hit->pdata[holdings->caught_up++];
        JitFiles *files =
            g_hash_table_lookup(holdings->jit_files, GINT_TO_POINTER(binary->identity.pid));
        if (files)
            jit_files_look(files);
        else if (binary_size(binary) > LARGEST_QUICK_COPY || !has_ample_room(holdings))
            g_ptr_array_add(holdings->put_off, (void *)binary);
        else
            keep_binary(holdings, binary);
    }
    keep_left_behind(holdings, false);
}

GBytes *holdings_finish(Holdings *holdings, bool is_last)
{
    holdings_catch_up(holdings);
    FOR_EACH_POINTER(Binary, binary, holdings->put_off)
        if (is_hit(holdings, binary))
            keep_binary(holdings, binary);
    keep_left_behind(holdings, true);
    g_autoptr(GList) running = g_hash_table_get_values(holdings->jit_files);
    for (GList *link = running; link; link = link->next)
        if (is_hit(holdings, ((JitFiles *)link->data)->code))
            keep_jit_files(holdings, link->data, is_last ? UINT64_MAX : LARGEST_QUICK_COPY);
    if (holdings->has_added)
        build_cache_trim(holdings->cache, holdings->options.cache_limit, holdings->began_at);

    if (!holdings->options.lists_build_ids)
        return NULL;
    g_autoptr(GArray) list = id_list_of(holdings->hit);
    return id_list_pack(
        g_array_append_vals(list, holdings->stand_ins->data, holdings->stand_ins->len));
}

const GError *holdings_trouble(const Holdings *holdings)
{
    return holdings->trouble;
}

#include "capture/holdings.h"

#include "binary/hold.h"
#include "binary/id_list.h"
#include "capture/jit_files.h"
#include "format/abi.h"

#include <sys/mman.h>

enum { MOST_IN_MEMORY = 256 << 20, LARGEST_AT_A_SWITCH = 64 << 20 };

struct Holdings {
    const Catalog *catalog;
    HoldingOptions options;
    Keeper *keeper;
    u64 memory_left;
    GArray *is_hit;        /* bool, by binary */
    GPtrArray *hit;        /* in order of their first hits */
    guint caught_up;       /* of those, how many have been seen to */
    GHashTable *jit_files; /* by pid */
    GPtrArray *left_behind;
};

Holdings *holdings_new(const Catalog *catalog, const HoldingOptions *options)
{
    Holdings *holdings = g_new(Holdings, 1);
    *holdings = (Holdings){
        catalog,
        *options,
        keeper_new(&options->keeping),
        options->is_live ? 0 : MOST_IN_MEMORY,
        .is_hit = ARRAY_OF(bool),
        .hit = g_ptr_array_new(),
        .jit_files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)jit_files_free),
        .left_behind = POINTERS_FREED_BY(jit_files_free),
    };
    return holdings;
}

void holdings_free(Holdings *holdings)
{
    keeper_free(holdings->keeper);
    g_array_unref(holdings->is_hit);
    g_ptr_array_unref(holdings->hit);
    g_hash_table_unref(holdings->jit_files);
    g_ptr_array_unref(holdings->left_behind);
    g_free(holdings);
}

static bool is_hit(const Holdings *holdings, const Binary *binary)
{
    return binary && binary->index < holdings->is_hit->len &&
           g_array_index(holdings->is_hit, bool, binary->index);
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
    const KeepingOptions *options = &holdings->options.keeping;
    if (holdings->options.has_unseen_samples && mapping->protection & PROT_EXEC)
        holdings_see_places(holdings, &(Stack){&(Frame){.binary = binary->index}, .depth = 1});
    if (binary_is_jit(binary) &&
        (holdings->options.is_live || (options->caches && options->lists_build_ids)))
        hold_jit_file(holdings, binary, mapping);
    /* A 64-bit program's vdso is the same as perch's own. */
    if (!binary_is_file(binary) || str_equal(binary->identity.path, VDSO_NAME))
        return false;
    const bool is_late = binary_hold(binary, mapping, is_new ? &holdings->memory_left : &(u64){0});
    if (is_late && is_hit(holdings, binary))
        keeper_add_binary(holdings->keeper, binary);
    return is_late;
}

bool holdings_is_jit_code(const Holdings *holdings, const Binary *binary, const MmapRecord *mapping)
{
    const JitFiles *files = g_hash_table_lookup(holdings->jit_files, GINT_TO_POINTER(mapping->pid));
    return binary->identity.kind == BINARY_FILE && !mapping->build_id.size &&
           mapping->path[0] == '/' && !binary_has_file(binary) &&
           jit_files_may_name(mapping, files && files->dump);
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

static void keep_jit_files(Holdings *holdings, JitFiles *files, u64 most)
{
    jit_files_look(files);
    keeper_add_jit_file(holdings->keeper, files->code, jit_files_map(files, files->code, most));
    keeper_add_jit_file(holdings->keeper, files->dump, jit_files_map(files, files->dump, most));
}

void holdings_catch_up(Holdings *holdings)
{
    while (holdings->caught_up < holdings->hit->len) {
        const Binary *binary = holdings->hit->pdata[holdings->caught_up++];
        JitFiles *files =
            g_hash_table_lookup(holdings->jit_files, GINT_TO_POINTER(binary->identity.pid));
        if (files)
            jit_files_look(files);
        else
            keeper_add_binary(holdings->keeper, binary);
    }

    /* The next process in a container may have the same number, and write over them. */
    FOR_EACH_POINTER(JitFiles, files, holdings->left_behind)
        if (is_hit(holdings, files->code) || holdings->options.has_late_samples)
            keep_jit_files(holdings, files, UINT64_MAX);
    g_ptr_array_set_size(holdings->left_behind, 0);
}

static GPtrArray *all_jit_files(const Holdings *holdings)
{
    GPtrArray *all = g_ptr_array_new();
    GHashTableIter running;
    g_hash_table_iter_init(&running, holdings->jit_files);
    for (void *files; g_hash_table_iter_next(&running, NULL, &files);)
        g_ptr_array_add(all, files);
    g_ptr_array_extend(all, holdings->left_behind, NULL, NULL);
    return all;
}

void holdings_offer_jit_files(Holdings *holdings, const bool *is_hit)
{
    g_autoptr(GPtrArray) all = all_jit_files(holdings);
    FOR_EACH_POINTER(JitFiles, files, all)
        if (is_hit && files->code && is_hit[files->code->index])
            jit_files_offer(files);
    g_ptr_array_set_size(holdings->left_behind, 0);
}

void holdings_mark_binaries(const Holdings *holdings, bool *is_used)
{
    g_autoptr(GPtrArray) all = all_jit_files(holdings);
    FOR_EACH_POINTER(JitFiles, files, all)
        is_used[(files->code ?: files->dump)->index] = true;
}

GBytes *holdings_finish(Holdings *holdings, bool is_last)
{
    holdings_catch_up(holdings);
    g_autoptr(GPtrArray) running = all_jit_files(holdings);
    FOR_EACH_POINTER(JitFiles, files, running)
        if (is_hit(holdings, files->code))
            keep_jit_files(holdings, files, is_last ? UINT64_MAX : LARGEST_AT_A_SWITCH);

    const GArray *stand_ins = keeper_finish(holdings->keeper);
    if (!holdings->options.keeping.lists_build_ids)
        return NULL;
    g_autoptr(GArray) list = id_list_of(holdings->hit);
    return id_list_pack(g_array_append_vals(list, stand_ins->data, stand_ins->len));
}

const GError *holdings_trouble(const Holdings *holdings)
{
    return keeper_trouble(holdings->keeper);
}

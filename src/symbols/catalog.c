#include "symbols/catalog.h"

#include "base/intern.h"
#include "perfdata/abi.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/contents.h"

typedef struct {
    BuildId expected;
    GSList *binaries; /* that have had this path */
    Binary *awaiting; /* for a stand-in's path: the binary that the id would be for */
} PathEntry;

struct Catalog {
    NamingOptions options;
    GPtrArray *binaries;
    InternTable *paths;
    GArray *is_recent; /* bool, by binary */
    GPtrArray *vacant;
    bool has_stand_ins;
};

Catalog *catalog_new(const NamingOptions *options)
{
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.options = *options,
                         .binaries = POINTERS_FREED_BY(binary_free),
                         .paths = intern_table_new(sizeof(PathEntry)),
                         .is_recent = ARRAY_OF(bool),
                         .vacant = g_ptr_array_new()};
    catalog->options.cache = build_id_cache_root();
    catalog_add(catalog, (BinaryIdentity){.kind = BINARY_UNKNOWN, .path = "[unknown]"});
    catalog_add(catalog, (BinaryIdentity){.kind = BINARY_MARK, .path = "[truncated]", .size = 1});
    return catalog;
}

static void free_paths(InternTable *paths)
{
    FOR_EACH_POINTER(PathEntry, entry, intern_values(paths))
        g_slist_free(entry->binaries);
    intern_table_free(paths);
}

void catalog_free(Catalog *catalog)
{
    free_paths(catalog->paths);
    g_array_unref(catalog->is_recent);
    g_ptr_array_unref(catalog->vacant);
    g_ptr_array_unref(catalog->binaries);
    g_free(catalog->options.cache);
    g_free(catalog);
}

void catalog_set_detail(Catalog *catalog, SymbolDetail detail)
{
    catalog->options.detail = detail;
}

const NamingOptions *catalog_options(const Catalog *catalog)
{
    return &catalog->options;
}

/* A recording that is killed or piped gives a stand-in id only after the mapping. If the search for
 * the file has failed by then, search again. Locations that were already returned stay valid. */
static void take_stand_in(Binary *binary, const BuildId *id)
{
    BinaryIdentity *identity = &binary->identity;
    BinaryContents *contents = binary->contents;
    const bool has_own_id = identity->build_id.size && !build_id_is_stand_in(&identity->build_id) &&
                            build_id_is_stand_in(id);
    BuildId *place = has_own_id ? &identity->copy_id : &identity->build_id;
    if (build_id_equal(place, id))
        return;
    *place = *id;
    if (contents->file || contents->jit_dump)
        return;
    contents->is_open = contents->has_names = false;
    g_clear_pointer(&contents->files.warning, g_free);
    g_clear_pointer(&contents->locations, intern_table_free);
}

const Binary *catalog_set_build_id(Catalog *catalog, const char *path, const BuildId *id,
                                   bool is_kernel)
{
    /* The kernel is listed under the path of its vmlinux, if the recorder had one. */
    if (is_kernel && !strstr(path, ".ko") &&
        (path[0] != '[' || g_str_has_prefix(path, KERNEL_NAME))) {
        path = KERNEL_NAME;
        catalog->options.kernel_build_id = *id;
    }
    PathEntry *entry = intern(catalog->paths, path, strlen(path));
    entry->expected = *id;
    catalog->has_stand_ins |= g_str_has_prefix(path, STAND_IN_PREFIX);
    for (GSList *link = entry->binaries; link; link = link->next) {
        Binary *binary = link->data;
        if (!binary->identity.build_id.size)
            binary->identity.build_id = *id;
    }
    if (entry->awaiting)
        take_stand_in(entry->awaiting, id);
    return entry->awaiting;
}

static BuildId stand_in_for(const Catalog *catalog, const BinaryIdentity *identity)
{
    g_autofree char *path = catalog->has_stand_ins ? binary_stand_in_path(identity) : NULL;
    const PathEntry *entry = path ? intern_find(catalog->paths, path, strlen(path)) : NULL;
    return entry ? entry->expected : (BuildId){0};
}

static bool is_same(const BinaryIdentity *a, const BinaryIdentity *b)
{
    return a->kind == b->kind && a->start == b->start && a->size == b->size && a->pid == b->pid &&
           build_id_equal(&a->build_id, &b->build_id) &&
           (a->build_id.size ||
            (a->device == b->device && a->inode == b->inode && a->generation == b->generation));
}

static Binary *find_or_make(Catalog *catalog, PathEntry *entry, BinaryIdentity *identity)
{
    for (GSList *link = entry->binaries; link; link = link->next)
        if (is_same(&((Binary *)link->data)->identity, identity))
            return link->data;
    if (identity->build_id.size)
        identity->copy_id = stand_in_for(catalog, identity);
    Binary *binary;
    if (catalog->vacant->len) {
        binary = g_ptr_array_steal_index(catalog->vacant, catalog->vacant->len - 1);
        binary_renew(binary, identity);
    } else {
        binary = binary_new(identity, catalog->binaries->len, &catalog->options);
        g_ptr_array_add(catalog->binaries, binary);
        g_array_set_size(catalog->is_recent, catalog->binaries->len);
    }
    entry->binaries = g_slist_prepend(entry->binaries, binary);
    return binary;
}

static void await_stand_in(Catalog *catalog, const BinaryIdentity *recorded, Binary *binary)
{
    g_autofree char *path = binary_stand_in_path(recorded);
    ((PathEntry *)intern(catalog->paths, path, strlen(path)))->awaiting = binary;
}

const Binary *catalog_add(Catalog *catalog, BinaryIdentity identity)
{
    const BinaryIdentity recorded = identity;
    const guint count = catalog->binaries->len;
    PathEntry *entry = intern(catalog->paths, identity.path, strlen(identity.path));
    if (!identity.build_id.size)
        identity.build_id = stand_in_for(catalog, &identity);
    /* If the kernel put build ids in mmap records, an id listed for this path is another file's. */
    if (!identity.build_id.size && !generation_is_lost(identity.generation) &&
        !(catalog->options.mappings_have_build_ids && identity.inode))
        identity.build_id = entry->expected;
    if (identity.kind == BINARY_KERNEL)
        catalog->options.kernel_build_id = identity.build_id;
    Binary *binary = find_or_make(catalog, entry, &identity);
    if (binary->index >= count && !catalog->options.is_recording &&
        (identity.kind == BINARY_FILE || binary_is_jit(binary)))
        await_stand_in(catalog, &recorded, binary);
    /* perf shows a module's path only if the recording lists a build id under it. */
    if (identity.kind == BINARY_MODULE && !entry->expected.size)
        binary->long_name = binary->short_name;
    g_array_index(catalog->is_recent, bool, binary->index) = true;
    return binary;
}

static bool is_needed(const Catalog *catalog, const Binary *binary, const bool *is_used)
{
    return binary->index <= CUT_MARK || is_used[binary->index] ||
           g_array_index(catalog->is_recent, bool, binary->index);
}

bool catalog_free_unused(Catalog *catalog, const bool *is_used)
{
    /* A process's JIT code and its dump refer to each other. */
    g_autoptr(GHashTable) jit_processes = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Binary, binary, catalog->binaries)
        if (binary_is_jit(binary) && is_needed(catalog, binary, is_used))
            g_hash_table_add(jit_processes, GINT_TO_POINTER(binary->identity.pid));

    const guint vacancies = catalog->vacant->len;
    InternTable *earlier = catalog->paths;
    catalog->paths = intern_table_new(sizeof(PathEntry));
    FOR_EACH_POINTER(PathEntry, entry, intern_values(earlier)) {
        for (GSList *link = entry->binaries; link; link = link->next) {
            Binary *binary = link->data;
            const BinaryIdentity *identity = &binary->identity;
            if (is_needed(catalog, binary, is_used) ||
                (binary_is_jit(binary) &&
                 g_hash_table_contains(jit_processes, GINT_TO_POINTER(identity->pid)))) {
                PathEntry *kept = intern(catalog->paths, identity->path, strlen(identity->path));
                *kept = (PathEntry){.expected = entry->expected,
                                    .binaries = g_slist_prepend(kept->binaries, binary)};
            } else {
                binary_renew(binary, &catalog_binary(catalog, UNKNOWN_BINARY)->identity);
                g_ptr_array_add(catalog->vacant, binary);
            }
        }
    }
    free_paths(earlier);
    memset(catalog->is_recent->data, 0, catalog->is_recent->len);
    return catalog->vacant->len > vacancies;
}

const GPtrArray *catalog_binaries(const Catalog *catalog)
{
    return catalog->binaries;
}

#include "commands/buildid_cache/cache_changes.h"

#include "base/file/untrusted_file.h"
#include "base/text.h"
#include "commands/buildid_cache/kcore_changes.h"
#include "profile/binaries/hit_binaries.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"

typedef struct {
    Invocation *invocation;
    const InputSettings *input;
    const char *root;
    u64 namespace_pid;
    MessageFunction *explain;
} Cache;

/* A file that the user named. */
typedef struct {
    const char *path; /* by which perch can open it */
    const char *name; /* as recordings and the cache have it */
} NamedFile;

typedef bool CacheOperation(const Cache *cache, const NamedFile *file, GError **error);

static bool is_recording(const char *path)
{
    g_autoptr(GBytes) content = file_map(path, &(struct stat){0});
    const Bytes magic = bytes_slice(bytes_view(content), 0, strlen("PERFILE2"));
    return bytes_equal_string(magic, "PERFILE2") || bytes_equal_string(magic, "2ELIFREP") ||
           perf_archive_is_at(path) || g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool add_recording(const Cache *cache, const char *path, GError **error)
{
    InputSettings input = *cache->input;
    input.session.path = path;
    g_autoptr(Session) session = input_open(cache->invocation, &input, error);
    if (!session)
        return false;
    g_autoptr(GArray) files = hit_binaries_files(session);
    FOR_EACH(CachedFile, file, files) {
        const ImportResult result = cache_import(cache->root, file, error);
        if (result == IMPORT_FAILED)
            return false;
        if (result == IMPORT_ADDED)
            cache->explain("added %s %s", build_id_text(&file->id).hex, file->name);
    }
    return input_finish(cache->invocation, session);
}

static bool fetch_debug_file(const Cache *cache, const NamedFile *file, BuildId id, GError **error)
{
    MessageFunction *notify = invocation_notifier(cache->invocation);
    Debuginfod *client =
        debuginfod_client_new(notify, terminal_progress, &cache->invocation->terminal);
    g_autofree char *path = debuginfod_client_get(client, FETCH_DEBUG_FILE, &id, file->name);
    g_clear_pointer(&client, debuginfod_client_free);
    if (!path)
        notify("warning: got no debug file for %s", file->name);
    return !path || cache_named_file(cache->root, path, file->name, false, &id, error);
}

static bool add_file(const Cache *cache, const NamedFile *file, bool replaces, GError **error)
{
    BuildId id;
    if (is_recording(file->path))
        return add_recording(cache, file->path, error);
    if (!cache_named_file(cache->root, file->path, file->name, replaces, &id, error))
        return false;
    cache->explain("added %s %s", build_id_text(&id).hex, file->name);
    return !cache->input->fetches || fetch_debug_file(cache, file, id, error);
}

static bool add(const Cache *cache, const NamedFile *file, GError **error)
{
    return add_file(cache, file, false, error);
}

static bool update(const Cache *cache, const NamedFile *file, GError **error)
{
    return add_file(cache, file, true, error);
}

/* By the id if there is one, or else by the file's name. With neither, removes every build. */
static bool remove_matching(const Cache *cache, const char *id, const NamedFile *file,
                            GError **error)
{
    g_autoptr(GArray) entries = build_id_cache_list(cache->root);
    bool is_found = false;
    FOR_EACH(CacheEntry, entry, entries) {
        if (id ? !str_equal(entry->id, id) : file && !str_equal(entry->name, file->name))
            continue;
        if (!build_id_cache_remove(cache->root, entry, error))
            return false;
        cache->explain("removed %s %s", entry->id, entry->name);
        is_found = true;
    }
    if (file && !is_found)
        invocation_notifier(cache->invocation)("warning: %s is not in the cache", file->name);
    return true;
}

static bool remove_build(const Cache *cache, const NamedFile *file, GError **error)
{
    BuildId id;
    return named_file_build_id(file->path, &id, error) &&
           remove_matching(cache, build_id_text(&id).hex, file, error);
}

static bool purge(const Cache *cache, const NamedFile *file, GError **error)
{
    return remove_matching(cache, NULL, file, error);
}

/* The file need not exist. A name such as [vdso] is not a path. */
static char *name_of(const Cache *cache, const char *typed, const char *path)
{
    auto_fd found = file_find(path);
    char *real = found >= 0 ? g_file_read_link(fd_path(found).text, NULL) : NULL;
    return real
               ?: *typed == '[' ? g_strdup(typed)
                                : g_canonicalize_filename(typed, cache->namespace_pid ? "/" : NULL);
}

static bool for_each_in_list(const Cache *cache, const char *list, CacheOperation *operation,
                             GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **typed = words; *typed; typed++) {
        g_autofree char *path =
            cache->namespace_pid ? g_strdup_printf("/proc/%" PRIu64 "/root/%s",
                                                   cache->namespace_pid, *typed + (**typed == '/'))
                                 : g_strdup(*typed);
        g_autofree char *name = name_of(cache, *typed, path);
        if (**typed && !operation(cache, &(NamedFile){.path = path, .name = name}, error))
            return false;
    }
    return true;
}

static bool for_each_file(const Cache *cache, const GPtrArray *lists, CacheOperation *operation,
                          GError **error)
{
    FOR_EACH_POINTER(char, list, lists)
        if (!for_each_in_list(cache, list, operation, error))
            return false;
    return true;
}

static bool trim(const Cache *cache, GError **error)
{
    u64 limit;
    if (!build_id_cache_limit(&limit, error))
        return false;
    const CacheTrim done = build_id_cache_trim(
        cache->root, limit == NO_CACHE_LIMIT ? USUAL_CACHE_SIZE : limit, UINT64_MAX);
    cache->explain("removed %u build%s", done.removed, plural(done.removed));
    return true;
}

bool cache_changes_apply(Invocation *invocation, const CacheChanges *changes,
                         const InputSettings *input, const char *root, GError **error)
{
    const Cache cache = {.invocation = invocation,
                         .input = input,
                         .root = root,
                         .namespace_pid = changes->namespace_pid,
                         .explain = invocation_explainer(invocation)};
    return build_id_cache_check_owner(root, error) &&
           for_each_file(&cache, changes->removed, remove_build, error) &&
           for_each_file(&cache, changes->purged, purge, error) &&
           (!changes->purges_all || (remove_matching(&cache, NULL, NULL, error) &&
                                     kcore_cache_purge(root, cache.explain, error))) &&
           (!changes->kcore || kcore_cache_add(root, changes->kcore, input->session.naming.force,
                                               cache.explain, error)) &&
           for_each_file(&cache, changes->added, add, error) &&
           for_each_file(&cache, changes->updated, update, error) &&
           (!changes->trims || trim(&cache, error));
}

#include "record/binaries/debug_files.h"

#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"
#include "symbols/search/debuginfod.h"
#include "system/host.h"

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

bool debug_files_check_vmlinux(const char *path, GError **error)
{
    const BuildId running = host_kernel_build_id();
    BuildId id;
    return named_file_build_id(path, &id, error) &&
           (build_id_equal(&id, &running) ||
            fail(error, ERROR_INVALID, "%s is not the running kernel, whose build id is %s", path,
                 running.size ? build_id_text(&running).hex : "unknown"));
}

void debug_files_cache_vmlinux(const char *path, MessageFunction *warn)
{
    g_autofree char *root = build_id_cache_root();
    g_autofree char *name = realpath(path, NULL);
    g_autoptr(GError) error = NULL;
    if (!build_id_cache_check_owner(root, &error) ||
        !cache_named_file(root, path, name ?: path, false, &(BuildId){0}, &error))
        warn("warning: %s was not cached: %s", path, error->message);
}

bool debug_files_check_servers(const char *urls, GError **error)
{
    const char *named = *urls ? urls : g_getenv(SERVERS_VARIABLE) ?: "";
    return named[strspn(named, " ")] ||
           fail(error, ERROR_INVALID,
                "no server is named (give --debuginfod=URLS, or set " SERVERS_VARIABLE ")");
}

static bool has_debug_info(const char *root, const BuildId *id)
{
    g_autoptr(ElfFile) own = build_id_cache_open(root, id, CACHED_ELF);
    return (own && elf_file_section(own, ".debug_info")) ||
           build_id_cache_has(root, id, CACHED_DEBUG);
}

static bool fetch(Debuginfod *client, const char *root, const BuildId *id, const char *name,
                  GError **error)
{
    g_autofree char *path =
        has_debug_info(root, id) ? NULL : debuginfod_client_get(client, FETCH_DEBUG_FILE, id, name);
    g_autoptr(ElfFile) file = path ? elf_file_open(path) : NULL;
    if (path && !(file && build_id_equal(&file->build_id, id)))
        return fail(error, ERROR_DAMAGED, "the server sent another file for %s", name);
    return !file ||
           build_id_cache_add(
               root,
               &(CachedFile){.id = *id, .name = name, .item = CACHED_DEBUG, .content = file->bytes},
               error);
}

static void show_no_progress(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *task,
                             G_GNUC_UNUSED double done)
{
}

void debug_files_fetch(GHashTable *binaries, const char *urls, MessageFunction *warn)
{
    if (*urls)
        g_setenv(SERVERS_VARIABLE, urls, true);
    g_autofree char *root = build_id_cache_root();
    g_autoptr(GError) error = NULL;
    Debuginfod *client = build_id_cache_check_owner(root, &error)
                             ? debuginfod_client_new(warn, show_no_progress, NULL)
                             : NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, binaries);
    for (void *name, *id; client && g_hash_table_iter_next(&iterator, &name, &id);)
        fetch(client, root, id, name, error ? NULL : &error);
    g_clear_pointer(&client, debuginfod_client_free);
    if (error)
        warn("warning: not all debug files were cached: %s", error->message);
}

#include "symbols/cache/build_id_cache.h"

#include "base/file/file.h"
#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>

/* An empty file in the folder of each build that perch added. Its mtime is the build's last use. */
#define OWN_MARK "perch"
/* perf adds this file whenever it caches a binary, even one that was already there. */
#define PERF_MARK "probes"
#define LOCK_FILE "perch.lock"

/* A fiftieth of the disk, within these bounds, is left free for other files, such as recordings. */
enum { RESERVE_DIVISOR = 50, LEAST_RESERVE = 1 << 20, MOST_RESERVE = 256 << 20 };

char *build_id_cache_root(void)
{
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    return chosen && *chosen ? g_strdup(chosen)
                             : g_build_filename(g_get_home_dir(), ".debug", NULL);
}

char *build_id_cache_path(const char *root, const BuildId *id, const char *item)
{
    g_autofree char *link = cached_file_link(id);
    return g_build_filename(root, link, item, NULL);
}

ElfFile *build_id_cache_open(const char *root, const BuildId *id, const char *item)
{
    g_autofree char *path = build_id_cache_path(root, id, item);
    return elf_file_open_build(path, id);
}

bool build_id_cache_has(const char *root, const BuildId *id, const char *item)
{
    g_autofree char *path = build_id_cache_path(root, id, item);
    if (str_equal(item, CACHED_KALLSYMS) || str_equal(item, CACHED_JIT))
        return g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(ElfFile) file = build_id_cache_open(root, id, item);
    return file;
}

u64 build_id_cache_room(const char *root)
{
    struct statvfs status;
    g_autofree char *above = g_path_get_dirname(root);
    if (statvfs(root, &status) != 0)
        return str_equal(above, root) ? 0 : build_id_cache_room(above);
    const u64 available = (u64)status.f_bavail * status.f_frsize,
              share = (u64)status.f_blocks * status.f_frsize / RESERVE_DIVISOR,
              reserve = CLAMP(share, LEAST_RESERVE, MOST_RESERVE);
    return status.f_blocks ? saturating_subtract(available, reserve) : UINT64_MAX;
}

/* The lock is held while folders and links change, as removing one build removes empty folders that
 * another may be about to use. It is never held during a copy. -1 if locking is not possible. */
static int lock_cache(const char *root)
{
    g_autofree char *path = g_build_filename(root, CACHE_LINKS, LOCK_FILE, NULL);
    const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    while (fd >= 0 && flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return fd;
}

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           fail(error, error_kind(errno), "cannot make %s: %s", path, g_strerror(errno));
}

static bool make_entry(const char *root, const CachedFile *file, GError **error)
{
    g_autofree char *entry = build_id_cache_path(root, &file->id, NULL);
    if (g_file_test(entry, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *inside = cached_file_folder(file);
    g_autofree char *folder = g_build_filename(root, inside, NULL);
    g_autofree char *mark = g_build_filename(folder, OWN_MARK, NULL);
    g_autofree char *target = g_build_filename("../..", inside, NULL);
    g_autofree char *entry_folder = g_path_get_dirname(entry);
    /* kallsyms is never marked for trimming, as nothing would show that perf also relies on it. */
    const bool is_new = access(folder, F_OK) != 0 && !str_equal(file->item, CACHED_KALLSYMS);
    if (!make_folder(folder, error) || !make_folder(entry_folder, error))
        return false;
    if (is_new && !g_file_set_contents_full(mark, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return error_from_glib(error);
    unlink(entry);
    return symlink(target, entry) == 0 || errno == EEXIST ||
           fail(error, error_kind(errno), "cannot make %s: %s", entry, g_strerror(errno));
}

bool build_id_cache_check_owner(const char *root, GError **error)
{
    struct stat link, folder;
    return lstat(root, &link) != 0 || stat(root, &folder) != 0 ||
           (file_owner_is_caller(&link) && file_owner_is_caller(&folder)) ||
           fail(error, ERROR_PERMISSION,
                "%s is another user's (set PERF_BUILDID_DIR to another folder)", root);
}

bool build_id_cache_begin(const char *root, CacheTempFile *temp, GError **error)
{
    g_autofree char *links = g_build_filename(root, CACHE_LINKS, NULL);
    return make_folder(links, error) && cache_temp_file_open(temp, links, error);
}

bool build_id_cache_write(const char *root, const CacheTempFile *temp, u64 offset, Bytes bytes,
                          GError **error)
{
    if (build_id_cache_room(root) < bytes.size)
        return fail(error, ERROR_EXHAUSTED,
                    "there is too little room in %s (run perch buildid-cache --trim, or set "
                    "PERF_BUILDID_DIR to another folder)",
                    root);
    return (lseek(temp->fd, (off_t)offset, SEEK_SET) >= 0 &&
            file_write_all(temp->fd, bytes.data, bytes.size)) ||
           fail(error, error_kind(errno), "cannot write in %s: %s", root, g_strerror(errno));
}

bool build_id_cache_commit(const char *root, const CachedFile *file, CacheTempFile *temp,
                           bool replaces, GError **error)
{
    g_autofree char *path = build_id_cache_path(root, &file->id, file->item);
    /* As in perf's cache, a binary can be run from here; but only by its owner. */
    if (str_equal(file->item, CACHED_ELF))
        fchmod(temp->fd, S_IRWXU);
    G_GNUC_UNUSED auto_fd lock = lock_cache(root);
    if (!make_entry(root, file, error) ||
        ((replaces || access(path, F_OK) != 0) && !cache_temp_file_place(temp, path, error)))
        return false;
    build_id_cache_touch(root, &file->id);
    return true;
}

bool build_id_cache_add(const char *root, const CachedFile *file, GError **error)
{
    g_auto(CacheTempFile) temp = NO_CACHE_TEMP_FILE;
    return build_id_cache_begin(root, &temp, error) &&
           build_id_cache_write(root, &temp, 0, bytes_view(file->content), error) &&
           build_id_cache_commit(root, file, &temp, true, error);
}

void build_id_cache_touch(const char *root, const BuildId *id)
{
    g_autofree char *mark = build_id_cache_path(root, id, OWN_MARK);
    struct timespec now; /* the kernel's own stamp can be a tick behind */
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(AT_FDCWD, mark, (struct timespec[]){now, now}, 0);
}

void build_id_cache_pin(const char *root, const BuildId *id)
{
    g_autofree char *mark = build_id_cache_path(root, id, OWN_MARK);
    unlink(mark);
}

static void entry_clear(void *item)
{
    CacheEntry *entry = item;
    g_free(entry->id);
    g_free(entry->name);
    g_free(entry->link);
    g_free(entry->folder);
}

static void measure_entry(CacheEntry *entry)
{
    auto_fd folder = open(entry->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = file_list(folder, ".");
    struct stat status;
    FOR_EACH_POINTER(char, name, names)
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_nlink == 1)
            entry->size += (u64)status.st_size;
    if (fstatat(folder, OWN_MARK, &status, 0) == 0 && faccessat(folder, PERF_MARK, F_OK, 0) != 0)
        entry->used_at = timespec_ns(status.st_mtim);
}

/* Skips a link that leads out of the cache, or to anything but a build's folder. */
static void add_entry(GArray *entries, const char *root, const char *start, const char *rest)
{
    g_autofree char *link = g_build_filename(root, CACHE_LINKS, start, rest, NULL);
    g_autofree char *id = g_strconcat(start, rest, NULL);
    g_autofree char *folder = realpath(link, NULL);
    if (!folder || !g_str_has_prefix(folder, root) || folder[strlen(root)] != '/' ||
        !str_equal(strrchr(folder, '/') + 1, id))
        return;
    const char *inside = folder + strlen(root);
    CacheEntry entry = {.id = g_steal_pointer(&id),
                        .name = g_path_get_dirname(inside + (inside[1] == '[')),
                        .link = g_steal_pointer(&link),
                        .folder = g_steal_pointer(&folder)};
    measure_entry(&entry);
    g_array_append_val(entries, entry);
}

GArray *build_id_cache_list(const char *root)
{
    GArray *entries = ARRAY_OF(CacheEntry);
    g_array_set_clear_func(entries, entry_clear);
    g_autofree char *real_root = realpath(root, NULL);
    g_autofree char *links_path = g_build_filename(root, CACHE_LINKS, NULL);
    auto_fd links = open(links_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) starts = file_list(links, ".");
    FOR_EACH_POINTER(char, start, starts) {
        g_autoptr(GPtrArray) rests = file_list(links, start);
        FOR_EACH_POINTER(char, rest, rests)
            if (real_root)
                add_entry(entries, real_root, start, rest);
    }
    return entries;
}

bool build_id_cache_remove(const char *root, const CacheEntry *entry, GError **error)
{
    G_GNUC_UNUSED auto_fd lock = lock_cache(root);
    auto_fd folder = open(entry->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = file_list(folder, ".");
    FOR_EACH_POINTER(char, name, names)
        unlinkat(folder, name, 0);
    /* Another process may have removed the entry since it was listed. */
    if ((remove(entry->folder) != 0 && errno != ENOENT) ||
        (unlink(entry->link) != 0 && errno != ENOENT))
        return fail(error, error_kind(errno), "cannot remove %s: %s", entry->folder,
                    g_strerror(errno));
    /* This stops at the root, which is never empty, as it has the folder of links. */
    g_autofree char *above = g_strdup(entry->folder);
    do
        *strrchr(above, '/') = '\0';
    while (rmdir(above) == 0);
    return true;
}

bool build_id_cache_limit(u64 *limit, GError **error)
{
    const char *text = g_getenv("PERCH_CACHE_LIMIT");
    *limit = g_strcmp0(text, "0") == 0 ? 0 : NO_CACHE_LIMIT;
    return !text || !*text || !*limit || size_parse(text, 1, limit, NULL) ||
           fail(error, ERROR_INVALID, "PERCH_CACHE_LIMIT must be a size such as 500M, not '%s'",
                text);
}

static int compare_last_use(const void *a, const void *b)
{
    return COMPARE(((const CacheEntry *)a)->used_at, ((const CacheEntry *)b)->used_at);
}

CacheTrim build_id_cache_trim(const char *root, u64 limit, u64 spared_since)
{
    g_autoptr(GArray) entries = build_id_cache_list(root);
    g_array_sort(entries, compare_last_use);
    CacheTrim trim = {0};
    FOR_EACH(CacheEntry, entry, entries)
        trim.size += entry->used_at ? entry->size : 0;
    FOR_EACH(CacheEntry, entry, entries) {
        if (trim.size > limit && entry->used_at && entry->used_at < spared_since &&
            build_id_cache_remove(root, entry, NULL)) {
            trim.size -= entry->size;
            trim.removed++;
        }
    }
    return trim;
}

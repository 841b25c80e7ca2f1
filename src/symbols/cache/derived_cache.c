#include "symbols/cache/derived_cache.h"

#include "base/file/file.h"
#include "base/intern.h"
#include "base/sort.h"
#include "symbols/cache/cache_temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* Change this along with the layout or the meaning of any item. */
#define FORMAT UINT64_C(0x3130766863726570)
#define SUFFIX ".derived"

enum { DISK_SHARE = 8 }; /* an item may take at most this fraction of the free space */

/* This follows the parts, so that a file that was cut short has none. */
typedef struct {
    u64 sizes[DERIVED_PARTS];
    u64 format;
} Trailer;

static u64 aligned(u64 size)
{
    return (size + 7) & ~(u64)7;
}

static char *item_path(DerivedKey key, const char *name)
{
    const struct stat *status = key.status;
    if (!key.cache.most_size || !key.id->size || !status->st_size)
        return NULL;
    /* Machines that share a home may differ in word size, or in byte order, which changes the hash.
     */
    const u64 version[] = {FORMAT,         sizeof(size_t),       status->st_dev,
                           status->st_ino, (u64)status->st_size, timespec_ns(status->st_mtim)};
    return g_strdup_printf("%s/%s-%016" PRIx64 "%s" SUFFIX, key.cache.folder,
                           build_id_text(key.id).hex, intern_hash_bytes(version, sizeof version),
                           name);
}

static bool read_parts(Bytes file, DerivedItem *item)
{
    Trailer trailer;
    memcpy(&trailer, file.data + file.size - sizeof trailer, sizeof trailer);
    Cursor parts = cursor_over(bytes_of(file.data, file.size - sizeof trailer), false);
    for (size_t i = 0; i < DERIVED_PARTS; i++) {
        item->parts[i] = cursor_bytes(&parts, trailer.sizes[i]);
        cursor_skip(&parts, aligned(trailer.sizes[i]) - trailer.sizes[i]);
    }
    return trailer.format == FORMAT && !parts.overrun && !cursor_left(&parts);
}

GBytes *derived_cache_find(DerivedKey key, const char *name, DerivedItem *item)
{
    g_autofree char *path = item_path(key, name);
    auto_fd fd = path ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || (u64)status.st_size < sizeof(Trailer))
        return NULL;
    g_autoptr(GBytes) file = file_map_part(fd, 0, (u64)status.st_size);
    if (!file || !read_parts(bytes_view(file), item))
        return NULL;
    futimens(fd, NULL); /* its time of last use */
    return g_steal_pointer(&file);
}

/* Under sudo, HOME can be another user's, who could not remove what root made there. */
static bool make_own_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_uid == geteuid();
    g_autofree char *parent = g_path_get_dirname(path);
    return !str_equal(parent, path) && make_own_folder(parent) &&
           (mkdir(path, 0700) == 0 || errno == EEXIST);
}

typedef struct {
    u64 used_at, size;
    const char *name;
} KeptItem;

static void shrink_to(int folder, u64 most_size)
{
    g_autoptr(GPtrArray) names = file_list(folder, ".");
    g_autoptr(GArray) items = ARRAY_OF(KeptItem);
    u64 size = 0;
    struct stat status;
    FOR_EACH_POINTER(char, name, names) {
        if (!strstr(name, SUFFIX) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        ARRAY_ADD(KeptItem, items, .used_at = timespec_ns(status.st_mtim),
                  .size = (u64)status.st_size, .name = name);
        size += (u64)status.st_size;
    }
    ARRAY_SORT_BY(KeptItem, used_at, items);
    FOR_EACH(KeptItem, item, items)
        if (size > most_size && unlinkat(folder, item->name, 0) == 0)
            size -= item->size;
}

static bool make_room(DerivedCache cache, u64 size)
{
    struct rlimit largest; /* to pass it raises SIGXFSZ */
    if (size > cache.most_size || getrlimit(RLIMIT_FSIZE, &largest) != 0 ||
        size > largest.rlim_cur || !make_own_folder(cache.folder))
        return false;
    auto_fd folder = open(cache.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statvfs disk;
    if (fstatvfs(folder, &disk) != 0 || size > (u64)disk.f_bavail * disk.f_frsize / DISK_SHARE)
        return false;
    shrink_to(folder, cache.most_size - size);
    return true;
}

void derived_cache_add(DerivedKey key, const char *name, const DerivedItem *item)
{
    static const u8 padding[sizeof(u64)];
    Trailer trailer = {.format = FORMAT};
    u64 size = sizeof trailer;
    for (size_t i = 0; i < DERIVED_PARTS; i++)
        size += aligned(trailer.sizes[i] = item->parts[i].size);
    g_autofree char *path = item_path(key, name);
    g_auto(CacheTempFile) temp = NO_CACHE_TEMP_FILE;
    if (!path || !make_room(key.cache, size) ||
        !cache_temp_file_open(&temp, key.cache.folder, NULL))
        return;
    for (const Bytes *part = item->parts; part < item->parts + DERIVED_PARTS; part++)
        if (!file_write_all(temp.fd, part->data, part->size) ||
            !file_write_all(temp.fd, padding, aligned(part->size) - part->size))
            return;
    if (file_write_all(temp.fd, &trailer, sizeof trailer))
        cache_temp_file_place(&temp, path, NULL);
}

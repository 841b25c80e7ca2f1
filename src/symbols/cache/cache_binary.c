#include "symbols/cache/cache_binary.h"

#include "base/file/file.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/file_version.h"
#include "system/kallsyms.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <sys/ioctl.h>

enum { USUAL_KALLSYMS = 16 << 20 };

BuildId binary_build_id(const Binary *binary)
{
    const BuildId *recorded = &binary->identity.build_id;
    const ElfFile *file = recorded->size || !binary_is_file(binary) ? NULL : binary_file(binary);
    return file ? file->build_id : build_id_is_stand_in(recorded) ? (BuildId){0} : *recorded;
}

/* A file that is held in memory has neither a descriptor nor a path, and cannot have changed. */
static bool check_unchanged(const Binary *binary, const ElfFile *file, GError **error)
{
    struct stat now;
    const bool is_known = file->held >= 0 ? fstat(file->held, &now) == 0
                                          : file->path && stat(binary->identity.path, &now) == 0;
    return !is_known || !file_is_same(&now, &file->status) ||
           !file_was_rewritten(&file->status, &now, false) ||
           fail(error, ERROR_DAMAGED, "%s was written over too soon", binary->long_name);
}

static bool write_copy(const char *root, const ElfFile *file, CacheTempFile *temp, GError **error)
{
    return build_id_cache_begin(root, temp, error) &&
           (ioctl(temp->fd, FICLONE, file->held) == 0 ||
            build_id_cache_write(root, temp, 0, bytes_view(file->bytes), error));
}

typedef enum { COPY_MISSING, COPY_INVALID, COPY_OF_ANOTHER, COPY_VALID } CopyState;

/* Patching, stripping or rewriting a file keeps its build id, so compare the contents. perf caches
 * a hard link, which changes with the original, so that is not a valid copy. */
static CopyState state_of_copy(const char *root, const CachedFile *entry, const ElfFile *file)
{
    g_autofree char *path = build_id_cache_path(root, &entry->id, entry->item);
    if (access(path, F_OK) != 0)
        return COPY_MISSING;
    g_autoptr(ElfFile) cached = build_id_cache_open(root, &entry->id, entry->item);
    if (!cached)
        return COPY_INVALID;
    if (str_equal(entry->item, CACHED_ELF) && !file_is_same(&cached->status, &file->status) &&
        !g_bytes_equal(cached->bytes, file->bytes))
        return build_id_is_stand_in(&entry->id) ? COPY_INVALID : COPY_OF_ANOTHER;
    return cached->status.st_nlink > 1 ? COPY_INVALID : COPY_VALID;
}

static bool cache_file(const Binary *binary, const ElfFile *file, u64 largest, CacheResult *result,
                       GError **error)
{
    const char *root = binary->options->cache;
    CachedFile entry = {.id = elf_file_id(file),
                        .name = binary->identity.path,
                        .item = binary->identity.kind == BINARY_VDSO ? CACHED_VDSO : CACHED_ELF};
    CopyState state = state_of_copy(root, &entry, file);
    /* The second attempt is for when another recorder has just cached another file with this id. */
    for (unsigned attempt = 0; state != COPY_VALID && attempt < 2; attempt++) {
        if (state == COPY_OF_ANOTHER) {
            entry.id = build_id_stand_in(bytes_view(file->bytes));
            state = state_of_copy(root, &entry, file);
        }
        result->id = entry.id;
        result->is_due = state != COPY_VALID && g_bytes_get_size(file->bytes) > largest;
        if (state == COPY_VALID || result->is_due)
            break;
        g_auto(CacheTempFile) temp = NO_CACHE_TEMP_FILE;
        if (!write_copy(root, file, &temp, error) || !check_unchanged(binary, file, error) ||
            !build_id_cache_commit(root, &entry, &temp, state == COPY_INVALID, error))
            return false;
        result->is_new = true;
        state = temp.is_placed ? COPY_VALID : state_of_copy(root, &entry, file);
    }
    result->id = entry.id;
    result->item = result->is_due ? NULL : entry.item;
    build_id_cache_touch(root, &entry.id);
    return true;
}

/* A read lease makes any writer of the file wait until the copy is made. The kernel reports a
 * waiting writer by a signal, so choose one that is ignored by default. */
static bool cache_leased_file(const Binary *binary, const ElfFile *file, u64 largest,
                              CacheResult *result, GError **error)
{
    const bool is_leased = file->held >= 0 && fcntl(file->held, F_SETSIG, SIGURG) == 0 &&
                           fcntl(file->held, F_SETLEASE, F_RDLCK) == 0;
    const bool is_cached =
        check_unchanged(binary, file, error) && cache_file(binary, file, largest, result, error);
    /* Record an id, or a reader would take the file now at this path for the one that ran. */
    if (!check_unchanged(binary, file, NULL) && !result->item)
        *result =
            (CacheResult){.id = file->build_id.size ? file->build_id : build_id_of_lost_file()};
    if (is_leased)
        fcntl(file->held, F_SETLEASE, F_UNLCK);
    return is_cached;
}

static bool cache_kallsyms(const Binary *binary, u64 largest, CacheResult *result, GError **error)
{
    const char *root = binary->options->cache;
    const BinaryIdentity *identity = &binary->identity;
    if (!identity->anchor_address || !identity->build_id.size)
        return true;
    const bool is_cached = build_id_cache_has(root, &identity->build_id, CACHED_KALLSYMS);
    *result =
        (CacheResult){.id = identity->build_id, .is_due = !is_cached && largest < USUAL_KALLSYMS};
    g_autoptr(GBytes) list =
        is_cached || result->is_due ? NULL : file_read_at(AT_FDCWD, HOST_KALLSYMS);
    if (list && !build_id_cache_add(root,
                                    &(CachedFile){.id = result->id,
                                                  .name = identity->path,
                                                  .item = CACHED_KALLSYMS,
                                                  .content = list},
                                    error))
        return false;
    result->is_new = list;
    result->item = is_cached || list ? CACHED_KALLSYMS : NULL;
    return true;
}

bool cache_binary(const Binary *binary, u64 largest, CacheResult *result, GError **error)
{
    *result = (CacheResult){0};
    if (binary->identity.kind == BINARY_KERNEL)
        return cache_kallsyms(binary, largest, result, error);
    if (generation_is_lost(binary->identity.generation))
        return fail(error, ERROR_DAMAGED, "%s was written over or removed too soon",
                    binary->long_name);
    const ElfFile *file = binary_file(binary);
    return !file || cache_leased_file(binary, file, largest, result, error);
}

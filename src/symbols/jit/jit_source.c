#include "symbols/jit/jit_source.h"

#include "base/file/untrusted_file.h"
#include "perfdata/jit/jit_map_log.h"
#include "perfdata/jit/jitdump.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/search/file_search.h"
#include "system/process.h"

#include <errno.h>

enum { MOST_ENTRIES = 1 << 23 };
#define TOO_LARGE "it is too large (a map may have 1 GiB and a dump 2 GiB, with 1 GiB of holes)"

static bool is_map(const BinaryFiles *files)
{
    return files->identity->kind == BINARY_JIT;
}

/* Anyone can make a link in /tmp to a file of root's, so the link's owner counts too. */
static bool is_trusted(const struct stat *entry, const struct stat *file)
{
    return file_owner_is_trusted(entry) && file_owner_is_trusted(file) &&
           (S_ISLNK(entry->st_mode) || file_is_same(entry, file));
}

/* Reads the file at the recorded path. Sets `refusal` if there is one, but it cannot be used. */
static GBytes *read_original(const BinaryFiles *files, struct stat *status, const char **refusal)
{
    const NamingOptions *options = files->options;
    g_autofree char *path = search_under_symfs(options, files->identity->path);
    struct stat entry;
    *refusal = NULL;
    if (lstat(path, &entry) != 0)
        return NULL;
    g_autoptr(GBytes) mapped = file_map(path, status);
    if ((!mapped && errno == EFBIG) || (u64)status->st_size > jit_largest_file(is_map(files)))
        *refusal = TOO_LARGE;
    else if (!mapped && errno == ENOMEM)
        *refusal = "there is too little memory to read it";
    else if (mapped && !options->force && !is_trusted(&entry, status))
        *refusal = "it is not owned by the current user or root (use -f to read it anyway)";
    return *refusal ? NULL : file_snapshot(g_steal_pointer(&mapped), JIT_LARGEST_COPIED);
}

/* Whether the pid now belongs to a process that started after the recording and wrote the file. */
static bool is_from_later_process(const BinaryFiles *files, const struct stat *status)
{
    const u64 ended_at = files->options->ended_at,
              started_at = ended_at ? process_started_at(files->identity->pid) : 0;
    return started_at > ended_at && timespec_ns(status->st_mtim) >= started_at;
}

static GBytes *read_at_path(BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const u64 inode = files->identity->inode;
    struct stat status;
    const char *refusal;
    g_autoptr(GBytes) content = read_original(files, &status, &refusal);
    if (refusal)
        binary_files_warn(files, "%s", refusal);
    else if (content && !options->symfs && search_is_foreign(options))
        binary_files_warn(files,
                          "the recording is from another machine (--symfs / uses the file anyway)");
    else if (content && !options->symfs &&
             (inode ? (u32)inode != (u32)status.st_ino : is_from_later_process(files, &status)))
        binary_files_warn(
            files, "the file there is not the one that was recorded (--symfs / uses it anyway)");
    else if (!content && files->identity->kind == BINARY_JIT_DUMP)
        binary_files_warn(files, "it cannot be read (give --symfs a folder that holds a copy)");
    else
        return g_steal_pointer(&content);
    return NULL;
}

bool jit_source_may_grow(const BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    ThreadStatus status;
    return options->is_streamed && !search_is_foreign(options) &&
           thread_status(files->identity->pid, &status) && !status.has_exited;
}

/* Whether the recorded process is still running, so that its pid has not been reused. */
static bool is_still_running(const BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const u64 started_at = process_started_at(files->identity->pid);
    return started_at && started_at < options->ended_at && !search_is_foreign(options);
}

static bool starts_with(Bytes whole, u64 offset, Bytes start)
{
    return bytes_equal(bytes_slice(whole, offset, start.size), start);
}

/* Concatenates the parts. If memory is short, returns only the first, which matters most. */
static GBytes *join(GBytes *first, Bytes second, Bytes third)
{
    const Bytes parts[] = {bytes_view(first), second, third};
    u8 *all = g_try_malloc(parts[0].size + second.size + third.size), *end = all;
    for (size_t i = 0; all && i < G_N_ELEMENTS(parts); i++)
        end = parts[i].size ? mempcpy(end, parts[i].data, parts[i].size) : end;
    return all ? g_bytes_new_take(all, (size_t)(end - all)) : g_bytes_ref(first);
}

/* Appends to the recorder's log what the map has gained since, at an unknown time. */
static GBytes *extend_log(const BinaryFiles *files, GBytes *log, Cursor entries, Bytes later)
{
    MapLogEntry last = {0};
    u64 copied = 0;
    bool is_rewritten = false;
    for (MapLogEntry entry; map_log_next(&entries, &entry); last = entry) {
        if (entry.flags & MAP_LOG_REWRITTEN)
            copied = is_rewritten = false;
        if (!(entry.flags & MAP_LOG_UNTERMINATED)) {
            is_rewritten |= entry.text.size && !starts_with(later, copied, entry.text);
            copied += entry.text.size;
        }
    }
    if (last.flags & MAP_LOG_EXITED ||
        (is_rewritten ? !is_still_running(files) : later.size == copied))
        return g_bytes_ref(log);
    const Bytes text = is_rewritten ? later : bytes_slice(later, copied, later.size - copied);
    g_autoptr(GByteArray) header = g_byte_array_new();
    map_log_pack_header(header, &(MapLogEntry){.after = last.by,
                                               .by = UINT64_MAX,
                                               .flags = is_rewritten ? MAP_LOG_REWRITTEN : 0,
                                               .text = text});
    g_autoptr(GBytes) whole_entries =
        g_bytes_new_from_bytes(log, 0, g_bytes_get_size(log) - cursor_left(&entries));
    return join(whole_entries, bytes_in(header), text);
}

/* A program that outlived the recording may have written more since, or rewritten its map for jcmd.
 * While a pipe's recorder still adds to the cached copy, that copy is complete. */
static GBytes *read_cached(const BinaryFiles *files)
{
    const NamingOptions *options = files->options;
    const BuildId *id = &files->identity->build_id;
    g_autofree char *path = build_id_cache_path(options->cache, id, CACHED_JIT);
    struct stat status;
    g_autoptr(GBytes) cached = build_id_is_stand_in(id) ? file_map(path, &status) : NULL;
    Cursor entries;
    const bool is_log = is_map(files) && map_log_open(&entries, bytes_view(cached));
    if (!cached || jit_source_may_grow(files))
        return g_steal_pointer(&cached);
    g_autoptr(GBytes) later = read_original(files, &status, &(const char *){NULL});
    if (!later || is_from_later_process(files, &status))
        return g_steal_pointer(&cached);
    if (is_log)
        return extend_log(files, cached, entries, bytes_view(later));
    if (starts_with(bytes_view(later), 0, bytes_view(cached)))
        return g_steal_pointer(&later);
    return is_map(files) && is_still_running(files)
               ? join(cached, bytes_of_string("\n"), bytes_view(later))
               : g_steal_pointer(&cached);
}

/* The tables for a file's entries take far more memory than the file, so limit their number. */
static bool has_too_many_entries(const BinaryFiles *files, Bytes content)
{
    u32 count = 0;
    Jitdump dump;
    if (files->identity->kind != BINARY_JIT_DUMP)
        for (Cursor rest = cursor_over(content, false);
             count <= MOST_ENTRIES && cursor_left(&rest);)
            count += cursor_line(&rest).size > 0;
    else if (jitdump_open(&dump, content))
        for (JitRecord record; count <= MOST_ENTRIES && jitdump_next(&dump, &record);)
            count++;
    return count > MOST_ENTRIES;
}

static GBytes *find(BinaryFiles *files)
{
    const BuildId id = binary_files_key(files);
    GBytes *content = binary_files_archived(files, NULL, CACHED_JIT);
    if (content && g_bytes_get_size(content) > jit_largest_file(is_map(files))) {
        binary_files_warn(files, TOO_LARGE);
        g_bytes_unref(content);
        return NULL;
    }
    if (build_id_is_of_lost_file(&id))
        return content;
    content = content ?: read_cached(files);
    const bool may_grow = jit_source_may_grow(files);
    if (content && may_grow)
        return content; /* it is read again whenever the recorder adds to it */
    content = content ?: read_at_path(files);
    binary_files_use(files, NULL, CACHED_JIT, content);
    if (content && may_grow)
        binary_files_warn(files, "it was read while its program still ran, so later code has no "
                                 "names (record to a file, or with the cache)");
    return content;
}

GBytes *jit_source_read(BinaryFiles *files, GBytes *live_content)
{
    g_autoptr(GBytes) content = live_content ? g_bytes_ref(live_content) : find(files);
    const Bytes bytes = bytes_view(content);
    if (bytes.size <= MOST_ENTRIES || !has_too_many_entries(files, bytes))
        return g_steal_pointer(&content);
    binary_files_warn(files, "it lists over %d pieces of code", MOST_ENTRIES);
    return NULL;
}

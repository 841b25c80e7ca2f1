#include "binary/jit_source.h"

#include "base/suspect_file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "binary/search.h"
#include "binary/sources.h"
#include "format/jitdump.h"
#include "system/process.h"

#include <errno.h>

enum { MOST_ENTRIES = 1 << 23 };
#define TOO_LARGE "it is too large (a map may have 1 GiB and a dump 2 GiB, with 1 GiB of holes)"

/* Anyone can make a link in /tmp to a file of root's, so the link's owner counts too. */
static bool is_trusted(const struct stat *entry, const struct stat *file)
{
    return file_owner_is_trusted(entry) && file_owner_is_trusted(file) &&
           (S_ISLNK(entry->st_mode) || file_is_same(entry, file));
}

/* What is now at the recorded path. `refusal` is set if there is a file, but it will not do. */
static GBytes *read_original(const Binary *binary, struct stat *status, const char **refusal)
{
    const NamingOptions *options = binary->contents->options;
    g_autofree char *path = search_under_symfs(options, binary->identity.path);
    struct stat entry;
    *refusal = NULL;
    if (lstat(path, &entry) != 0)
        return NULL;
    g_autoptr(GBytes) mapped = file_map(path, status);
    if ((!mapped && errno == EFBIG) || (u64)status->st_size > jit_largest_file(binary))
        *refusal = TOO_LARGE;
    else if (!mapped && errno == ENOMEM)
        *refusal = "there is too little memory to read it";
    else if (mapped && !options->force && !is_trusted(&entry, status))
        *refusal = "it is not owned by the current user or root (use -f to read it anyway)";
    return *refusal ? NULL : file_snapshot(g_steal_pointer(&mapped), JIT_LARGEST_COPIED);
}

static GBytes *read_at_path(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    const u64 inode = binary->identity.inode;
    struct stat status;
    const char *refusal;
    g_autoptr(GBytes) content = read_original(binary, &status, &refusal);
    if (refusal)
        binary_set_trouble(binary, "%s", refusal);
    else if (content && !options->symfs && search_is_foreign(options))
        binary_set_trouble(
            binary, "the recording is from another machine (--symfs / uses the file anyway)");
    else if (content && !options->symfs && inode && (u32)inode != (u32)status.st_ino)
        binary_set_trouble(
            binary, "the file there is not the one that was recorded (--symfs / uses it anyway)");
    else if (!content && binary->identity.kind == BINARY_JIT_DUMP)
        binary_set_trouble(binary, "it cannot be read (give --symfs a folder that holds a copy)");
    else
        return g_steal_pointer(&content);
    return NULL;
}

bool jit_source_may_grow(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    ThreadStatus status;
    return options->is_streamed && !search_is_foreign(options) &&
           thread_status(binary->identity.pid, &status) && !status.has_exited;
}

/* Whether the process that was recorded runs still, so that its number is not another's. */
static bool runs_still(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    const u64 started_at = process_started_at(binary->identity.pid);
    return started_at && started_at < options->ended_at && !search_is_foreign(options);
}

/* A program that outlived the recording may since have written out more, or, asked by jcmd, all
 * anew. Lines that it added may be of later code at the same addresses, so the copy's get the last
 * word. */
static GBytes *read_kept(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    const BuildId *id = &binary->identity.build_id;
    g_autofree char *cached = build_cache_path(options->cache, id, CACHED_JIT);
    struct stat status;
    g_autoptr(GBytes) kept = build_id_is_stand_in(id) ? file_map(cached, &status) : NULL;
    g_autoptr(GBytes) later = kept ? read_original(binary, &status, &(const char *){NULL}) : NULL;
    const Bytes copy = bytes_view(kept);
    const bool is_map = binary->identity.kind == BINARY_JIT;
    if (!later)
        return g_steal_pointer(&kept);
    if (!bytes_equal(bytes_slice(bytes_view(later), 0, copy.size), copy))
        return is_map && runs_still(binary) ? g_steal_pointer(&later) : g_steal_pointer(&kept);
    if (!is_map || g_bytes_get_size(later) == copy.size)
        return g_steal_pointer(&later);

    const u8 *last_newline = copy.size ? memrchr(copy.data, '\n', copy.size) : NULL;
    const size_t whole_lines = last_newline ? (size_t)(last_newline - copy.data) : 0;
    const Bytes all = bytes_view(later);
    u8 *both = g_try_malloc(all.size + 1 + whole_lines);
    if (!both)
        return g_steal_pointer(&kept);
    memcpy(both, all.data, all.size);
    both[all.size] = '\n';
    if (whole_lines)
        memcpy(both + all.size + 1, copy.data, whole_lines);
    return g_bytes_new_take(both, all.size + 1 + whole_lines);
}

/* The rest of a file is small beside the tables that its entries need. */
static bool has_too_many_entries(const Binary *binary, Bytes content)
{
    u32 count = 0;
    Jitdump dump;
    if (binary->identity.kind != BINARY_JIT_DUMP)
        for (Cursor rest = cursor_over(content, false);
             count <= MOST_ENTRIES && cursor_left(&rest);)
            count += cursor_line(&rest).size > 0;
    else if (jitdump_open(&dump, content))
        for (JitRecord record; count <= MOST_ENTRIES && jitdump_next(&dump, &record);)
            count++;
    return count > MOST_ENTRIES;
}

static GBytes *find(const Binary *binary)
{
    const BuildId key = sources_key(binary);
    GBytes *content = sources_find(binary, &key, CACHED_JIT);
    if (content && g_bytes_get_size(content) > jit_largest_file(binary)) {
        binary_set_trouble(binary, TOO_LARGE);
        g_bytes_unref(content);
        return NULL;
    }
    content = content ?: read_kept(binary) ?: read_at_path(binary);
    sources_note(binary, &key, CACHED_JIT, content);
    if (content && jit_source_may_grow(binary))
        binary_set_trouble(binary, "it was read while its program still ran, so later code has no "
                                   "names (record to a file, and not a pipe)");
    return content;
}

GBytes *jit_source_read(const Binary *binary)
{
    GBytes *offered = binary->contents->offered;
    g_autoptr(GBytes) content = offered ? g_bytes_ref(offered) : find(binary);
    const Bytes bytes = bytes_view(content);
    if (bytes.size <= MOST_ENTRIES || !has_too_many_entries(binary, bytes))
        return g_steal_pointer(&content);
    binary_set_trouble(binary, "it lists over %d pieces of code", MOST_ENTRIES);
    return NULL;
}

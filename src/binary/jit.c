#include "binary/jit.h"

#include "base/file.h"
#include "binary/build_cache.h"
#include "binary/contents.h"
#include "binary/search.h"
#include "binary/sources.h"
#include "system/process.h"

#include <errno.h>
#include <signal.h>

static GBytes *read_at_path(const Binary *binary)
{
    const NamingOptions *options = binary->contents->options;
    const u64 inode = binary->identity.inode;
    g_autofree char *path = search_under_symfs(options, binary->identity.path);
    struct stat status;
    g_autoptr(GBytes) content = file_map(path, &status);
    if (content && !options->force && !file_owner_is_trusted(&status))
        binary_set_trouble(
            binary, "it is not owned by the current user or root (use -f to read it anyway)");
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

/* The file at the path, if it starts as the copy does and so is of the same run. */
static GBytes *read_later_state(const Binary *binary, Bytes copy)
{
    g_autofree char *path = search_under_symfs(binary->contents->options, binary->identity.path);
    struct stat status;
    g_autoptr(GBytes) content = file_map(path, &status);
    const size_t size = MIN(copy.size, JITDUMP_HEADER_SIZE);
    return size &&
                   bytes_equal(bytes_slice(bytes_view(content), 0, size),
                               bytes_slice(copy, 0, size)) &&
                   (binary->contents->options->force || file_owner_is_trusted(&status))
               ? g_steal_pointer(&content)
               : NULL;
}

/* A program that outlived the recording may since have written out more. Its later lines may also
 * be of later code at the same addresses, so in a map the copy's whole lines get the last word. */
static GBytes *read_kept(const Binary *binary)
{
    const BuildId *id = &binary->identity.build_id;
    g_autofree char *path = build_cache_path(binary->contents->options->cache, id, CACHED_JIT);
    struct stat status;
    g_autoptr(GBytes) kept = build_id_is_stand_in(id) ? file_map(path, &status) : NULL;
    const Bytes copy = bytes_view(kept);
    g_autoptr(GBytes) later = read_later_state(binary, copy);
    if (!later || g_bytes_get_size(later) <= copy.size)
        return g_steal_pointer(&kept);
    if (binary->identity.kind == BINARY_JIT_DUMP)
        return g_steal_pointer(&later);
    const u8 *last_newline = memrchr(copy.data, '\n', copy.size);
    GByteArray *both = g_bytes_unref_to_array(g_steal_pointer(&later));
    g_byte_array_append(both, (const u8 *)"\n", 1);
    g_byte_array_append(both, copy.data, last_newline ? (guint)(last_newline - copy.data) : 0);
    return g_byte_array_free_to_bytes(both);
}

static GBytes *read_file(const Binary *binary)
{
    const BuildId key = sources_key(binary);
    GBytes *content = sources_find(binary, &key, CACHED_JIT) ?: read_kept(binary) ?: read_at_path(binary);
    sources_note(binary, &key, CACHED_JIT, content);
    return content;
}

void jit_read_map(const Binary *code)
{
    g_autoptr(GBytes) text = read_file(code);
    unsigned bad_lines = 0;
    if (text)
        code->contents->jit_map = jit_map_parse(text, &bad_lines);
    if (bad_lines)
        binary_set_trouble(
            code, "%u of its lines are not 'START SIZE name', in hexadecimal, and were skipped",
            bad_lines);
}

/* The lock must be held. */
static JitDump *read_dump(const Binary *dump)
{
    BinaryContents *contents = dump->contents;
    if (contents->is_open)
        return contents->jit_dump;
    contents->is_open = true;
    g_autoptr(GBytes) bytes = read_file(dump);
    const JitDump *parsed = contents->jit_dump = bytes ? jit_dump_parse(bytes) : NULL;
    if (bytes && !parsed)
        binary_set_trouble(
            dump, "%s",
            g_bytes_get_size(bytes)
                ? "it is not a jitdump"
                : "it is empty, as its program has not written it out (let that exit by itself)");
    else if (parsed && parsed->is_damaged)
        binary_set_trouble(dump, "some of its records are damaged, and were skipped");
    else if (parsed && parsed->has_own_clock)
        binary_set_trouble(dump, "its times are the processor's own, so addresses that it used "
                                 "twice are left unnamed (have it use the monotonic clock)");
    else if (parsed && !contents->options->has_monotonic_clock)
        binary_set_trouble(dump, "the recording is on another clock, so addresses that were used "
                                 "twice are left unnamed (record with -k mono)");
    return contents->jit_dump;
}

/* A recording that comes through a pipe may be ahead of what its program has written. */
static bool may_grow(const Binary *dump)
{
    const NamingOptions *options = dump->contents->options;
    return options->is_streamed && !search_is_foreign(options) && dump->identity.pid > 0 &&
           (kill(dump->identity.pid, 0) == 0 || errno == EPERM);
}

const GArray *jit_adopt_dump(const Binary *code, const Binary *dump)
{
    BinaryContents *contents = dump->contents;
    if (contents->options->ignores_jit_dumps)
        return NULL;
    code->contents->dump = dump;
    LOCK_SCOPE(&contents->lock);
    const JitDump *parsed = may_grow(dump) ? NULL : read_dump(dump);
    contents->is_timed = parsed && !parsed->has_own_clock && contents->options->has_monotonic_clock;
    return contents->is_timed ? parsed->placements : NULL;
}

const JitDump *jit_dump_of(const Binary *dump)
{
    return dump->contents->jit_dump;
}

GBytes *jit_code_at(const Binary *binary, u64 offset, size_t size)
{
    const BinaryContents *contents = binary->contents;
    if (contents->options->is_recording && binary->identity.kind == BINARY_JIT)
        return process_read_memory(binary->identity.pid, offset, size);
    const JitFunction *function =
        contents->is_timed ? jit_dump_function(contents->jit_dump, offset) : NULL;
    if (!function)
        return NULL;
    const Bytes code = bytes_slice(function->code, offset - function->symbol.start, size);
    return g_bytes_new(code.data, code.size);
}

static u64 sole_offset(const Binary *dump, u64 address, bool *is_reused)
{
    LOCK_SCOPE(&dump->contents->lock);
    JitDump *parsed = dump->contents->is_timed ? NULL : read_dump(dump);
    return parsed ? jit_dump_sole_offset(parsed, address, is_reused) : 0;
}

/* An offset of 0 has no name, and keeps a map's last word on a reused address from being taken. */
const Location *jit_locate_untimed(const Binary *dump, u64 address)
{
    bool is_reused = false;
    const u64 offset = sole_offset(dump, address, &is_reused);
    return offset || is_reused ? binary_locate(dump, offset) : NULL;
}

const char *jit_why_unnamed(const Binary *code)
{
    const BinaryContents *contents = code->contents;
    if (contents->dump)
        return binary_trouble(contents->dump)
                   ?: "its dump has no one function for that code (if the program was killed or "
                      "still runs, the dump may be unfinished)";
    return contents->jit_map
               ? "its map does not list that code"
               : "the program made this code, and wrote no map or dump of it (give node "
                 "--perf-prof, or java -agentpath:libperch-jvmti.so)";
}

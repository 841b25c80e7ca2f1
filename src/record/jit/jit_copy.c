#include "record/jit/jit_copy.h"

#include "base/file/untrusted_file.h"
#include "kernel/clock.h"
#include "perfdata/abi.h"
#include "perfdata/jit/jitdump_abi.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/jit/jit_source.h"
#include "system/process.h"

#include <errno.h>

enum { FINGERPRINT_SIZE = 64 << 10, DUMP_CHUNK_SIZE = 4 << 20, SMALLEST_BLOCK = 512 };

/* The kernel stamps files by a clock that is up to a tick behind. */
#define STAMP_ERROR (2 * (u64)LONGEST_TICK)

JitCopy *jit_copy_new(const char *cache, const char *name, bool is_map, pid_t pid)
{
    JitCopy *copy = g_new(JitCopy, 1);
    *copy = (JitCopy){.cache = cache,
                      .name = g_strdup(name),
                      .is_map = is_map,
                      .pid = pid,
                      .started_at = process_started_at(pid),
                      .start_since_boot = process_start_since_boot(pid),
                      .file = NO_CACHE_TEMP_FILE,
                      .memory = g_byte_array_new()};
    return copy;
}

void jit_copy_free(JitCopy *copy)
{
    g_free(copy->name);
    cache_temp_file_clear(&copy->file);
    g_byte_array_unref(copy->memory);
    g_clear_error(&copy->error);
    g_bytes_unref(copy->fingerprint);
    g_free(copy);
}

static bool put(JitCopy *copy, u64 offset, Bytes bytes)
{
    if (copy->error)
        return false;
    if (offset + bytes.size > jit_largest_file(copy->is_map))
        return fail(&copy->error, ERROR_EXHAUSTED, "%s has grown too large", copy->name);
    if (!copy->cache)
        g_byte_array_append(copy->memory, bytes.data, (guint)bytes.size);
    else if ((copy->file.fd < 0 && !build_id_cache_begin(copy->cache, &copy->file, &copy->error)) ||
             !build_id_cache_write(copy->cache, &copy->file, offset, bytes, &copy->error))
        return false;
    copy->size = MAX(copy->size, offset + bytes.size);
    return true;
}

void jit_copy_log(JitCopy *copy, const MapLogEntry *entry)
{
    g_autoptr(GByteArray) header = g_byte_array_new();
    if (!copy->size)
        g_byte_array_append(header, map_log_magic().data, (guint)map_log_magic().size);
    map_log_pack_header(header, entry);
    if (put(copy, copy->size, bytes_in(header)) && entry->text.size)
        put(copy, copy->size, entry->text);
}

static void log_entry(JitCopy *copy, u64 by, u32 flags, Bytes text)
{
    jit_copy_log(copy, &(MapLogEntry){.after = copy->polled_at,
                                      .by = MAX(by, copy->polled_at),
                                      .flags = flags,
                                      .text = text});
}

/* Reads instead of mapping, since the JIT may truncate the file at any moment. NULL if the file is
 * too short. */
static GBytes *read_part(int original, u64 offset, u64 size)
{
    auto_fd fd = file_open_regular(fd_path(original).text, &(struct stat){0});
    g_autofree u8 *data = size < G_MAXSSIZE ? g_try_malloc(size + 1) : NULL;
    for (u64 done = 0; data && done < size;) {
        const ssize_t count = pread(fd, data + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return NULL;
        done += (u64)count;
    }
    return data ? g_bytes_new_take(g_steal_pointer(&data), size) : NULL;
}

static bool has_changed(const JitCopy *copy, const struct stat *now)
{
    return !file_is_same(now, &copy->seen) || now->st_size != copy->seen.st_size ||
           timespec_ns(now->st_mtim) != timespec_ns(copy->seen.st_mtim);
}

static bool has_fingerprint_at(const JitCopy *copy, int original, u64 offset)
{
    g_autoptr(GBytes) there = read_part(original, offset, bytes_view(copy->fingerprint).size);
    return there && bytes_equal(bytes_view(there), bytes_view(copy->fingerprint));
}

static void set_fingerprint(JitCopy *copy, Bytes older, Bytes newer)
{
    const size_t from_newer = MIN(newer.size, FINGERPRINT_SIZE),
                 from_older = MIN(older.size, FINGERPRINT_SIZE - from_newer);
    GByteArray *fingerprint = g_byte_array_new();
    if (from_older)
        g_byte_array_append(fingerprint, older.data + older.size - from_older, (guint)from_older);
    if (from_newer)
        g_byte_array_append(fingerprint, newer.data + newer.size - from_newer, (guint)from_newer);
    g_bytes_unref(copy->fingerprint);
    copy->fingerprint = g_byte_array_free_to_bytes(fingerprint);
}

/* A time on the monotonic clock by which everything read from the file had been written. */
static u64 written_by(int original)
{
    struct stat status;
    const u64 now = clock_now(CLOCK_MONOTONIC), time_of_day = clock_now(CLOCK_REALTIME);
    const u64 age = fstat(original, &status) == 0
                        ? time_between(timespec_ns(status.st_mtim) + STAMP_ERROR, time_of_day)
                        : 0;
    return time_between(age, now) ?: 1;
}

/* The next process with this pid can write its map before the recorder sees this one exit. */
static bool is_of_later_process(const JitCopy *copy, int original)
{
    struct stat status;
    return process_start_since_boot(copy->pid) > copy->start_since_boot &&
           fstat(original, &status) == 0 &&
           timespec_ns(status.st_mtim) + STAMP_ERROR >= process_started_at(copy->pid);
}

/* False if the map changed while it was read, and must be read again. */
static bool copy_lines(JitCopy *copy, int original, const struct stat *status)
{
    const u64 size = (u64)status->st_size;
    const bool is_rewritten =
        copy->copied &&
        (size < copy->copied ||
         !has_fingerprint_at(copy, original, copy->copied - bytes_view(copy->fingerprint).size));
    const u64 from = is_rewritten ? 0 : copy->copied;
    g_autoptr(GBytes) fresh = read_part(original, from, size - from);
    if (!fresh)
        return false;
    if (!from && is_of_later_process(copy, original)) {
        log_entry(copy, 0, MAP_LOG_SUPERSEDED | (copy->is_mid_line ? MAP_LOG_MID_LINE : 0),
                  (Bytes){0});
        copy->is_superseded = true;
        copy->is_mid_line = false;
        return true;
    }
    Bytes lines = bytes_view(fresh);
    const u8 *last_newline = lines.size ? memrchr(lines.data, '\n', lines.size) : NULL;
    /* A stale map was left by an earlier process with this pid. */
    const bool is_stale =
        !copy->size && timespec_ns(status->st_mtim) + STAMP_ERROR < copy->started_at;
    if (!is_stale)
        lines.size = last_newline ? (size_t)(last_newline + 1 - lines.data) : 0;
    if (is_rewritten || lines.size)
        log_entry(copy, written_by(original),
                  is_stale       ? MAP_LOG_STALE
                  : is_rewritten ? MAP_LOG_REWRITTEN
                                 : 0,
                  lines);
    set_fingerprint(copy, is_rewritten ? (Bytes){0} : bytes_view(copy->fingerprint), lines);
    copy->copied = from + lines.size;
    copy->is_mid_line = copy->copied < size;
    return true;
}

/* A writer that grows its dump in steps leaves zeros at the end and fills them in later, so
 * trailing zeros do not count as copied. False if there is more to copy. */
static bool copy_records(JitCopy *copy, int original, const struct stat *status)
{
    const u64 size = (u64)status->st_size;
    if (size < copy->copied || (copy->fingerprint && !has_fingerprint_at(copy, original, 0)))
        return true; /* another program has overwritten the dump */
    const u64 from = saturating_subtract(copy->copied, FINGERPRINT_SIZE);
    g_autoptr(GBytes) piece = read_part(original, from, MIN(size - from, DUMP_CHUNK_SIZE));
    Bytes bytes = bytes_view(piece);
    const u64 end = from + bytes.size;
    if (!bytes.size || !put(copy, from, bytes))
        return true;
    if (!copy->fingerprint && bytes.size >= JITDUMP_HEADER_SIZE)
        set_fingerprint(copy, (Bytes){0}, bytes_slice(bytes, 0, JITDUMP_HEADER_SIZE));
    while (bytes.size && !bytes.data[bytes.size - 1])
        bytes.size--;
    const bool has_advanced = from + bytes.size > copy->copied;
    copy->copied = MAX(copy->copied, from + bytes.size);
    return end == size || !has_advanced;
}

bool jit_copy_update(JitCopy *copy, int original)
{
    const u64 now = clock_now(CLOCK_MONOTONIC), size_before = copy->size;
    struct stat status;
    if (copy->error || copy->is_superseded)
        return false;
    if (fstat(original, &status) == 0 && has_changed(copy, &status)) {
        if ((u64)status.st_size > jit_largest_file(copy->is_map))
            return fail(&copy->error, ERROR_EXHAUSTED, "%s has grown too large", copy->name);
        if (!(copy->is_map ? copy_lines : copy_records)(copy, original, &status))
            return !copy->is_map;
        copy->seen = status;
    } else if (copy->is_mid_line && !copy->has_logged_mid_line) {
        /* Log a partial line only at the second poll, as any write can be caught halfway. */
        copy->has_logged_mid_line = true;
        log_entry(copy, now, MAP_LOG_MID_LINE, (Bytes){0});
    }
    copy->polled_at = now;
    return copy->size > size_before;
}

void jit_copy_add_unflushed(JitCopy *copy, u64 offset, Bytes bytes)
{
    if (offset == (u64)copy->seen.st_size && offset <= copy->size &&
        offset + bytes.size > copy->size)
        put(copy, offset, bytes);
}

/* A stdio buffer is flushed in whole blocks, so a map of any other size ends with a whole line. */
static u32 end_map(JitCopy *copy, int original)
{
    const u64 size = (u64)copy->seen.st_size;
    if (!copy->is_mid_line)
        return 0;
    if (size % SMALLEST_BLOCK == 0)
        return MAP_LOG_MID_LINE;
    g_autoptr(GBytes) rest = read_part(original, copy->copied, size - copy->copied);
    log_entry(copy, written_by(original), MAP_LOG_UNTERMINATED, bytes_view(rest));
    return 0;
}

void jit_copy_complete(JitCopy *copy, int original, bool has_exited)
{
    /* A write within the same tick, or through a mapping, leaves the file's times as they were. */
    copy->seen.st_ino = 0;
    while (jit_copy_update(copy, original) && !copy->seen.st_ino)
        continue;
    const u32 flags = copy->is_map ? end_map(copy, original) : 0;
    if (copy->is_map && copy->size)
        log_entry(copy, copy->polled_at, flags | (has_exited ? MAP_LOG_EXITED : 0), (Bytes){0});
}

/* A file with no links left cannot be linked again, so copy it into a new one. */
static bool renew_file(JitCopy *copy)
{
    g_auto(CacheTempFile) removed = copy->file;
    g_autoptr(GBytes) content = file_map_part(removed.fd, 0, copy->size);
    copy->file = NO_CACHE_TEMP_FILE;
    return content ? put(copy, 0, bytes_view(content))
                   : fail(&copy->error, error_kind(errno), "cannot copy %s: %s", copy->name,
                          g_strerror(errno));
}

void jit_copy_publish(JitCopy *copy)
{
    if (!copy->size || copy->error)
        return;
    if (copy->id.size && build_id_cache_has(copy->cache, &copy->id, CACHED_JIT)) {
        build_id_cache_touch(copy->cache, &copy->id);
        return;
    }
    if (copy->id.size && !renew_file(copy))
        return;
    g_autofree char *unique = g_uuid_string_random();
    const CachedFile kept = {.id = copy->id.size ? copy->id
                                                 : build_id_stand_in(bytes_of_string(unique)),
                             .name = copy->name,
                             .item = CACHED_JIT};
    if (build_id_cache_commit(copy->cache, &kept, &copy->file, true, &copy->error))
        copy->id = kept.id;
}

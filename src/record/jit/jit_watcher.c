#include "record/jit/jit_watcher.h"

#include "base/file/untrusted_file.h"
#include "base/lock.h"
#include "base/os/thread.h"
#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "record/jit/code_watch.h"
#include "record/jit/jit_copy.h"
#include "record/jit/jit_files.h"
#include "record/jit/stdio_buffer.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jit_source.h"
#include "system/process.h"

#include <time.h>

/* Samples at a reused address cannot be named between two polls, so poll often. */
#define SHORT_PAUSE (5 * NS_PER_MS)
/* For a process that has no map yet, or has not been hit and has lately added nothing. */
#define LONG_PAUSE (100 * NS_PER_MS)
/* Code is watched only once its map has been quiet this long, as a growing map is more
 * informative. */
#define QUIET_MAP NS_PER_SECOND
#define RECENT_PERIOD (2 * NS_PER_SECOND)

typedef struct {
    const Binary *binary; /* NULL until it is mapped in the current file */
    JitCopy *copy;
    u64 announced_size;
} WatchedFile;

typedef struct {
    JitFiles files;
    WatchedFile map, dump;
    StdioBuffer *unflushed; /* of the dump; or NULL */
    bool has_searched_for_buffer;
    CodeWatch *code; /* or NULL */
    u64 dump_inode, loaded_map_size, loaded_dump_size;
    u64 grew_at, map_grew_at, searched_at;
    bool is_watched; /* by the thread */
    bool is_wanted;  /* a sample has hit it, in any file of --switch-output */
    bool is_hit, is_exiting, has_exited;
} JitProcess;

struct JitWatcher {
    JitWatcherOptions options;
    char *cache;
    GHashTable *running; /* JitProcess, by pid */
    /* By pid: twice the number of earlier processes with JIT code, plus one if this one has any. */
    GHashTable *generations;
    GPtrArray *pending; /* the processes that are hit or exiting; owns those that have exited */
    GPtrArray *parked;  /* exited processes whose samples may still arrive */
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* guards what follows, and the files and copies of watched processes */
    pthread_cond_t has_changed;
    GPtrArray *watched;
    bool is_closing;
};

static void process_free(JitProcess *process)
{
    jit_files_close(&process->files);
    g_clear_pointer(&process->map.copy, jit_copy_free);
    g_clear_pointer(&process->dump.copy, jit_copy_free);
    g_clear_pointer(&process->unflushed, stdio_buffer_free);
    g_clear_pointer(&process->code, code_watch_free);
    g_free(process);
}

static GBytes *read_unflushed(JitProcess *process, u64 *offset)
{
    const JitFiles *files = &process->files;
    if (!process->has_searched_for_buffer && !process->has_exited)
        process->unflushed = stdio_buffer_find(files->pid, files->dump_file);
    process->has_searched_for_buffer = true;
    return process->unflushed ? stdio_buffer_read(process->unflushed, files->dump_file, offset)
                              : NULL;
}

static void copy_unflushed(JitProcess *process)
{
    u64 offset;
    g_autoptr(GBytes) bytes = read_unflushed(process, &offset);
    if (bytes)
        jit_copy_add_unflushed(process->dump.copy, offset, bytes_view(bytes));
}

/* A process that never writes a map gets no copy of one. */
static void log_replaced_code(JitProcess *process)
{
    if (process->code && process->map.copy->size)
        code_watch_log_changes(process->code, process->map.copy);
}

/* Returns how soon to poll the process again. */
static u64 poll_process(JitProcess *process, u64 now)
{
    JitFiles *files = &process->files;
    const bool is_search_due = now - process->searched_at >= LONG_PAUSE;
    if (is_search_due)
        process->searched_at = now;
    if (is_search_due || files->map_file < 0)
        jit_files_find_map(files);
    if (jit_copy_update(process->map.copy, files->map_file))
        process->grew_at = process->map_grew_at = now;
    const bool watches_code =
        process->code && !process->dump.copy && now - process->map_grew_at >= QUIET_MAP;
    if (watches_code)
        code_watch_poll(process->code);
    log_replaced_code(process);
    if (process->is_wanted && process->dump.copy) {
        if (jit_copy_update(process->dump.copy, files->dump_file))
            process->grew_at = now;
        copy_unflushed(process);
    }
    return now - process->grew_at < RECENT_PERIOD || watches_code ||
                   (process->is_wanted && (files->map_file >= 0 || process->unflushed))
               ? SHORT_PAUSE
               : LONG_PAUSE;
}

static void *watch_files(void *argument)
{
    JitWatcher *watcher = argument;
    LOCK_SCOPE(&watcher->lock);
    while (!watcher->is_closing) {
        u64 pause = watcher->watched->len ? LONG_PAUSE : 60 * NS_PER_SECOND;
        const u64 began_at = clock_now(CLOCK_MONOTONIC);
        FOR_EACH_POINTER(JitProcess, process, watcher->watched) {
            const u64 wanted = poll_process(process, began_at);
            pause = MIN(pause, wanted);
        }
        /* However many processes there are, sleep for most of the time. */
        const u64 now = clock_now(CLOCK_MONOTONIC);
        const struct timespec until =
            timespec_from_ns(now + MAX(pause, MIN(4 * (now - began_at), LONG_PAUSE)));
        pthread_cond_timedwait(&watcher->has_changed, &watcher->lock, &until);
    }
    return NULL;
}

JitWatcher *jit_watcher_new(JitWatcherOptions options)
{
    JitWatcher *watcher = g_new(JitWatcher, 1);
    *watcher = (JitWatcher){
        .options = options,
        .cache = options.is_live ? NULL : build_id_cache_root(),
        .running = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_free),
        .generations = g_hash_table_new(NULL, NULL),
        .pending = g_ptr_array_new(),
        .parked = POINTERS_FREED_BY(process_free),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .watched = g_ptr_array_new()};
    monotonic_cond_init(&watcher->has_changed);
    return watcher;
}

void jit_watcher_free(JitWatcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->is_closing = true;
    pthread_cond_signal(&watcher->has_changed);
    pthread_mutex_unlock(&watcher->lock);
    if (watcher->has_thread)
        pthread_join(watcher->thread, NULL);
    FOR_EACH_POINTER(JitProcess, process, watcher->pending)
        if (process->has_exited)
            process_free(process);
    g_ptr_array_unref(watcher->pending);
    g_ptr_array_unref(watcher->parked);
    g_ptr_array_unref(watcher->watched);
    g_hash_table_unref(watcher->running);
    g_hash_table_unref(watcher->generations);
    g_free(watcher->cache);
    g_free(watcher);
}

static JitProcess *running(const JitWatcher *watcher, pid_t pid)
{
    return g_hash_table_lookup(watcher->running, GINT_TO_POINTER(pid));
}

static GPtrArray *all_processes(const JitWatcher *watcher)
{
    GPtrArray *all = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, watcher->running);
    for (void *process; g_hash_table_iter_next(&each, NULL, &process);)
        g_ptr_array_add(all, process);
    FOR_EACH_POINTER(JitProcess, process, watcher->pending)
        if (process->has_exited)
            g_ptr_array_add(all, process);
    return all;
}

static bool is_pending(const JitProcess *process)
{
    return process->is_hit || process->is_exiting;
}

void jit_watcher_forget_binaries(JitWatcher *watcher)
{
    g_autoptr(GPtrArray) all = all_processes(watcher);
    g_ptr_array_set_size(watcher->pending, 0);
    g_ptr_array_set_size(watcher->parked, 0);
    g_hash_table_remove_all(watcher->generations);
    FOR_EACH_POINTER(JitProcess, process, all) {
        process->map.binary = process->dump.binary = NULL;
        process->map.announced_size = process->dump.announced_size = 0;
        process->is_hit = false;
        if (is_pending(process))
            g_ptr_array_add(watcher->pending, process);
    }
}

/* Without a thread, the files are still read at the end. The lock must be held. */
static void start_watching(JitWatcher *watcher, JitProcess *process)
{
    if (process->is_watched || process->has_exited || watcher->options.is_live)
        return;
    process->is_watched = true;
    process->grew_at = clock_now(CLOCK_MONOTONIC);
    g_ptr_array_add(watcher->watched, process);
    watcher->has_thread =
        watcher->has_thread || thread_start(&watcher->thread, watch_files, watcher) == 0;
    pthread_cond_signal(&watcher->has_changed);
}

/* The next process in a container may have the same pid, and overwrite this one's files. */
static void end_process(JitWatcher *watcher, JitProcess *process)
{
    LOCK_SCOPE(&watcher->lock);
    if (!is_pending(process))
        g_ptr_array_add(watcher->pending, process);
    process->is_exiting = process->has_exited = true;
    g_hash_table_steal(watcher->running, GINT_TO_POINTER(process->files.pid));
    if (process->is_watched)
        g_ptr_array_remove_fast(watcher->watched, process);
}

static u32 generation_of(const JitWatcher *watcher, pid_t pid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(watcher->generations, GINT_TO_POINTER(pid)));
}

static void set_generation(JitWatcher *watcher, pid_t pid, u32 generation)
{
    g_hash_table_insert(watcher->generations, GINT_TO_POINTER(pid), GUINT_TO_POINTER(generation));
}

void jit_watcher_handle_fork(JitWatcher *watcher, pid_t pid)
{
    if (running(watcher, pid))
        end_process(watcher, running(watcher, pid));
    if (generation_of(watcher, pid) % 2)
        set_generation(watcher, pid, generation_of(watcher, pid) + 1);
}

u32 jit_watcher_predecessors(const JitWatcher *watcher, pid_t pid)
{
    return generation_of(watcher, pid) / 2;
}

static JitProcess *add_process(JitWatcher *watcher, pid_t pid)
{
    JitFiles files;
    if (!jit_files_open(&files, pid))
        return NULL;
    JitProcess *process = g_new(JitProcess, 1);
    *process = (JitProcess){.files = files, .is_wanted = watcher->options.has_late_samples};
    g_autofree char *name = g_strdup_printf(JIT_MAP_PATH, pid);
    process->map.copy = jit_copy_new(watcher->cache, name, true, pid);
    g_hash_table_insert(watcher->running, GINT_TO_POINTER(pid), process);
    return process;
}

static void add_dump(JitWatcher *watcher, JitProcess *process, const Binary *dump,
                     const MmapRecord *mapping)
{
    process->dump.binary = dump;
    if (process->dump.copy && process->dump_inode == mapping->inode)
        return;
    if (process->dump.copy && process->dump.copy->id.size)
        jit_copy_complete(process->dump.copy, process->files.dump_file, true);
    g_clear_pointer(&process->dump.copy, jit_copy_free);
    g_clear_pointer(&process->unflushed, stdio_buffer_free);
    process->has_searched_for_buffer = false;
    process->loaded_dump_size = 0;
    jit_files_add_dump(&process->files, mapping);
    process->dump_inode = mapping->inode;
    process->dump = (WatchedFile){
        .binary = dump,
        .copy = jit_copy_new(watcher->cache, dump->identity.path, false, mapping->pid)};
}

void jit_watcher_handle_mapping(JitWatcher *watcher, const Binary *binary,
                                const MmapRecord *mapping, bool is_new)
{
    JitProcess *process = running(watcher, mapping->pid);
    if (process && process->map.binary == binary)
        return;
    set_generation(watcher, mapping->pid, generation_of(watcher, mapping->pid) | 1);
    if (!process && !(process = add_process(watcher, mapping->pid)))
        return;
    LOCK_SCOPE(&watcher->lock);
    if (binary->identity.kind == BINARY_JIT_DUMP)
        add_dump(watcher, process, binary, mapping);
    else
        process->map.binary = binary;
    /* A process that was already running may have a long map and never be hit, so wait for a
     * hit. */
    if (is_new || process->is_wanted)
        start_watching(watcher, process);
}

bool jit_watcher_has_dump(const JitWatcher *watcher, pid_t pid)
{
    return running(watcher, pid) && running(watcher, pid)->dump.binary;
}

static JitProcess *process_of(JitWatcher *watcher, const Binary *code)
{
    JitProcess *process = running(watcher, code->identity.pid);
    if (process && process->map.binary == code)
        return process;
    FOR_EACH_POINTER(JitProcess, exited, watcher->pending)
        if (exited->map.binary == code)
            return exited;
    for (guint i = 0; i < watcher->parked->len; i++) {
        process = watcher->parked->pdata[i];
        if (process->map.binary == code) {
            g_ptr_array_add(watcher->pending, g_ptr_array_steal_index_fast(watcher->parked, i));
            return process;
        }
    }
    return NULL;
}

void jit_watcher_handle_hit(JitWatcher *watcher, const Binary *code)
{
    JitProcess *process = process_of(watcher, code);
    if (!process)
        return;
    LOCK_SCOPE(&watcher->lock);
    if (!is_pending(process))
        g_ptr_array_add(watcher->pending, process);
    process->is_hit = process->is_wanted = true;
    start_watching(watcher, process);
}

void jit_watcher_watch_address(JitWatcher *watcher, const Binary *code, u64 address)
{
    JitProcess *process = running(watcher, code->identity.pid);
    if (!process || process->map.binary != code || process->dump.copy || watcher->options.is_live)
        return;
    LOCK_SCOPE(&watcher->lock);
    process->code = process->code ?: code_watch_new(process->files.pid);
    code_watch_add(process->code, address);
}

void jit_watcher_handle_exit(JitWatcher *watcher, pid_t pid)
{
    JitProcess *process = running(watcher, pid);
    if (!process)
        return;
    if (!is_pending(process))
        g_ptr_array_add(watcher->pending, process);
    process->is_exiting = true;
}

/* Other threads may outlive the main one. */
static void notice_exits(JitWatcher *watcher)
{
    ThreadStatus status;
    FOR_EACH_POINTER(JitProcess, process, watcher->pending)
        if (process->is_exiting && !process->has_exited &&
            (!thread_status(process->files.pid, &status) || status.thread_count <= 1))
            end_process(watcher, process);
}

/* Completes an exited process's copies. They enter the cache only if a late sample hits it. */
static void park(JitWatcher *watcher, JitProcess *process)
{
    jit_files_find_map(&process->files);
    jit_copy_complete(process->map.copy, process->files.map_file, true);
    if (process->dump.copy)
        jit_copy_complete(process->dump.copy, process->files.dump_file, true);
    jit_files_close(&process->files);
    g_clear_pointer(&process->unflushed, stdio_buffer_free);
    g_ptr_array_add(watcher->parked, process);
}

static void drop_exited(JitWatcher *watcher)
{
    for (guint i = watcher->pending->len; i--;) {
        JitProcess *process = watcher->pending->pdata[i];
        if (!process->has_exited)
            continue;
        g_ptr_array_remove_index_fast(watcher->pending, i);
        if (watcher->options.has_late_samples && !process->is_hit && process->map.binary)
            park(watcher, process);
        else
            process_free(process);
    }
}

void jit_watcher_handle_retired(JitWatcher *watcher)
{
    for (guint i = watcher->parked->len; i--;)
        if (!binary_is_jit(((JitProcess *)watcher->parked->pdata[i])->map.binary))
            g_ptr_array_remove_index_fast(watcher->parked, i);
}

static void cache_file(JitWatcher *watcher, JitProcess *process, WatchedFile *file, bool is_end,
                       CacheWriter *writer, GError **error)
{
    JitCopy *copy = file->copy;
    const int original = file == &process->map ? process->files.map_file : process->files.dump_file;
    if (!copy || (!file->binary && !copy->id.size))
        return;
    const bool is_last = is_end || process->has_exited;
    const bool is_awaited = !file->announced_size || watcher->options.is_piped;
    if (is_last)
        jit_copy_complete(copy, original, process->has_exited);
    else if (is_awaited && original >= 0)
        jit_copy_update(copy, original);
    log_replaced_code(process);
    if ((is_end || is_awaited) && !copy->is_map)
        copy_unflushed(process);
    if (is_last || !copy->id.size)
        jit_copy_publish(copy);
    if (copy->error && !*error)
        *error = g_error_copy(copy->error);
    if (!file->binary)
        return;
    if (copy->id.size && is_awaited && copy->size > file->announced_size) {
        file->announced_size = copy->size;
        cache_writer_add_stand_in(writer, file->binary, copy->id);
    } else if (copy->is_map && process->has_exited && original < 0) {
        /* Record that it had no map: a later map with this name is another process's. */
        cache_writer_add_stand_in(writer, file->binary, build_id_of_lost_file());
    }
}

void jit_watcher_cache_hit(JitWatcher *watcher, bool is_end, CacheWriter *writer, GError **error)
{
    if (!watcher->pending->len)
        return;
    notice_exits(watcher);
    LOCK_SCOPE(&watcher->lock);
    FOR_EACH_POINTER(JitProcess, process, watcher->pending) {
        if (!process->is_wanted || (watcher->options.has_late_samples && !process->is_hit))
            continue;
        if (is_end || process->has_exited)
            jit_files_find_map(&process->files);
        cache_file(watcher, process, &process->map, is_end, writer, error);
        cache_file(watcher, process, &process->dump, is_end, writer, error);
    }
    drop_exited(watcher);
}

/* `unflushed`, which may be NULL, follows the first `size` bytes. */
static GBytes *read_dump(const JitProcess *process, u64 size, GBytes *unflushed)
{
    g_autoptr(GBytes) mapped =
        size && size <= jit_largest_file(false)
            ? file_map(fd_path(process->files.dump_file).text, &(struct stat){0})
            : NULL;
    if (!unflushed || bytes_view(mapped).size != size || size > JIT_LARGEST_COPIED)
        return file_snapshot(g_steal_pointer(&mapped), JIT_LARGEST_COPIED);
    GByteArray *all = g_byte_array_sized_new((guint)(size + g_bytes_get_size(unflushed)));
    pack_bytes(all, bytes_view(mapped).data, size);
    pack_bytes(all, bytes_view(unflushed).data, g_bytes_get_size(unflushed));
    return g_byte_array_free_to_bytes(all);
}

static void reload(JitProcess *process)
{
    JitCopy *log = process->map.copy;
    struct stat status;
    jit_files_find_map(&process->files);
    jit_copy_update(log, process->files.map_file);
    u64 dump_size = fstat(process->files.dump_file, &status) == 0 ? (u64)status.st_size : 0;
    g_autoptr(GBytes) unflushed = process->dump.binary ? read_unflushed(process, &dump_size) : NULL;
    /* Frames that were resolved in the unflushed part must stay valid even if that part cannot be
     * read again, so never load a shorter dump. */
    const u64 whole_size = dump_size + bytes_view(unflushed).size;
    if (whole_size <= process->loaded_dump_size && log->size == process->loaded_map_size)
        return;
    if (process->dump.binary && whole_size > process->loaded_dump_size) {
        jit_set_live_content(process->dump.binary, read_dump(process, dump_size, unflushed));
        process->loaded_dump_size = whole_size;
    }
    process->loaded_map_size = log->size;
    jit_set_live_content(process->map.binary,
                         log->size ? g_bytes_new(log->memory->data, log->size) : NULL);
}

void jit_watcher_reload(JitWatcher *watcher, const bool *is_hit)
{
    notice_exits(watcher);
    g_autoptr(GPtrArray) all = all_processes(watcher);
    FOR_EACH_POINTER(JitProcess, process, all)
        if (is_hit && process->map.binary && is_hit[process->map.binary->index])
            reload(process);
    drop_exited(watcher);
}

void jit_watcher_mark_used(const JitWatcher *watcher, bool *is_used)
{
    g_autoptr(GPtrArray) all = all_processes(watcher);
    FOR_EACH_POINTER(JitProcess, process, all)
        if (process->map.binary || process->dump.binary)
            is_used[(process->map.binary ?: process->dump.binary)->index] = true;
}

#include "record/binaries/held_binaries.h"

#include "base/file/file.h"
#include "base/os/resources.h"
#include "kernel/clock.h"
#include "record/jit/code_watch.h"
#include "record/jit/jit_files.h"
#include "record/jit/jit_watcher.h"
#include "symbols/build_id_list.h"
#include "symbols/cache/cache_binary.h"
#include "symbols/cache/mapped_file.h"
#include "system/process.h"

#include <sys/mman.h>

enum { MOST_IN_MEMORY = 256 << 20, MEMORY_DIVISOR = 8, WATCHED_SLOTS = 1024 };

/* How long to wait for a copy that the reader of a pipe may need before the next samples. */
#define LONGEST_WAIT NS_PER_SECOND

typedef struct {
    bool is_hit, is_cached, is_jit_code;
} Use;

/* A block of JIT code that was recently passed to the JIT watcher. */
typedef struct {
    u64 block;
    u32 binary;
} WatchedBlock;

struct HeldBinaries {
    const Catalog *catalog;
    HeldBinariesOptions options;
    CacheWriter *cache_writer;
    JitWatcher *jit;
    RootDirs *roots;
    u64 memory_limit, memory_left;
    GArray *uses;       /* by binary */
    GPtrArray *hit;     /* in order of their first hits */
    guint hits_handled; /* how many of `hit` have been queued for the cache */
    guint searched;     /* how many of the catalog's binaries have been checked for the kernel's */
    bool is_awaited;    /* a file has gone to the cache writer since the last round */
    WatchedBlock watched[WATCHED_SLOTS];
    GError *jit_error; /* the first that kept a JIT's file out of the cache */
};

/* A pipe has no list of build ids at its end. */
static bool is_piped(const HeldBinariesOptions *options)
{
    return options->cache.caches && !options->cache.lists_build_ids;
}

HeldBinaries *held_binaries_new(const Catalog *catalog, const HeldBinariesOptions *options)
{
    const u64 share = options->is_live ? 0 : resources_memory() / MEMORY_DIVISOR,
              memory_limit = MIN(share, MOST_IN_MEMORY);
    HeldBinaries *binaries = g_new(HeldBinaries, 1);
    *binaries = (HeldBinaries){
        .catalog = catalog,
        .options = *options,
        .cache_writer = cache_writer_new(&options->cache),
        .jit = jit_watcher_new((JitWatcherOptions){.is_live = options->is_live,
                                                   .is_piped = is_piped(options),
                                                   .has_late_samples = options->has_late_samples}),
        .roots = root_dirs_new(options->containers),
        .memory_limit = memory_limit,
        .memory_left = memory_limit,
        .uses = ARRAY_OF(Use),
        .hit = g_ptr_array_new(),
    };
    return binaries;
}

void held_binaries_free(HeldBinaries *binaries)
{
    cache_writer_free(binaries->cache_writer);
    jit_watcher_free(binaries->jit);
    root_dirs_free(binaries->roots);
    g_array_unref(binaries->uses);
    g_ptr_array_unref(binaries->hit);
    g_clear_error(&binaries->jit_error);
    g_free(binaries);
}

void held_binaries_continue(HeldBinaries *binaries, HeldBinaries *earlier)
{
    const HeldBinaries fresh = *binaries;
    binaries->jit = earlier->jit;
    binaries->roots = earlier->roots;
    earlier->jit = fresh.jit;
    earlier->roots = fresh.roots;
    jit_watcher_forget_binaries(binaries->jit);
    root_dirs_forget_binaries(binaries->roots);
}

static Use *use_of(HeldBinaries *binaries, const Binary *binary)
{
    return ARRAY_SLOT(Use, binaries->uses, binary->index);
}

static void queue_for_cache(HeldBinaries *binaries, const Binary *binary)
{
    use_of(binaries, binary)->is_cached = true;
    binaries->is_awaited |= binary_is_file(binary);
    cache_writer_add_binary(binaries->cache_writer, binary);
}

/* With `once_for`, each container is searched for that binary only once. */
static ElfFile *open_mapped(HeldBinaries *binaries, const Binary *once_for,
                            const MmapRecord *mapping)
{
    ElfFile *file = mapped_file_open(mapping);
    for (unsigned tried = 0; !file && !g_str_has_suffix(mapping->path, DELETED_SUFFIX);) {
        auto_fd found = root_dirs_find(binaries->roots, once_for, mapping, &tried);
        if (found < 0)
            break;
        file = mapped_file_open_candidate(mapping, found);
    }
    return file;
}

static ElfFile *secure(const HeldBinaries *binaries, ElfFile *file, const MmapRecord *mapping,
                       bool is_new)
{
    return mapped_file_snapshot(file, mapping, is_new ? binaries->memory_left : 0);
}

typedef struct {
    u32 mark;
    ElfFile *file; /* NULL if it is held already, or cannot be opened */
} MappedVersion;

static MappedVersion find_version(HeldBinaries *binaries, const Binary *binary,
                                  const MmapRecord *mapping, MappingTimes times, bool is_new)
{
    FileVersions *versions = binary_versions(binary);
    FileVersion *latest = &versions->latest;
    if (file_versions_cover(versions, times))
        return (MappedVersion){.mark = latest->mark};
    root_dirs_update(binaries->roots, mapping->pid);
    const u64 now = clock_now(CLOCK_REALTIME);
    g_autoptr(ElfFile) file = open_mapped(binaries, latest->seen_at ? NULL : binary, mapping);
    if (!file)
        return (MappedVersion){.mark = file_versions_mark_missing(versions, mapping, times)};
    if (binaries->options.fresh_file_at && !file->build_id.size &&
        time_between(timespec_ns(file->status.st_ctim), now) < NS_PER_SECOND)
        *binaries->options.fresh_file_at = clock_now(CLOCK_MONOTONIC);
    file_versions_update(versions, file, now);
    const bool is_available =
        latest->is_held || (file = secure(binaries, g_steal_pointer(&file), mapping, is_new));
    if (!is_available || !file_versions_match(versions, mapping, times))
        return (MappedVersion){.mark = MARK_OF_LOST_VERSION};
    const bool was_held = latest->is_held;
    latest->is_held = true;
    return (MappedVersion){.mark = latest->mark, .file = was_held ? NULL : g_steal_pointer(&file)};
}

static bool hold(HeldBinaries *binaries, const Binary *binary, const MmapRecord *mapping,
                 ElfFile *version, bool is_new)
{
    ElfFile *file = version;
    if (!binary_versions(binary) && !binary_is_held(binary))
        file = binary->identity.kind == BINARY_VDSO
                   ? elf_file_from_bytes(
                         process_read_memory(mapping->pid, mapping->start, mapping->size))
                   : secure(binaries, open_mapped(binaries, binary, mapping), mapping, is_new);
    if (!file)
        return false;
    if (!file->is_mapped)
        binaries->memory_left -= MIN(binaries->memory_left, g_bytes_get_size(file->bytes));
    return binary_hold(binary, file);
}

static void mark_binary(HeldBinaries *binaries, const Binary *binary)
{
    held_binaries_mark_hit(binaries,
                           &(Stack){.frames = &(Frame){.binary = binary->index}, .depth = 1});
}

/* Takes ownership of `version`, which is for a binary that has versions. */
static bool handle_mapping(HeldBinaries *binaries, const Binary *binary, const MmapRecord *mapping,
                           ElfFile *version, bool is_new)
{
    const HeldBinariesOptions *options = &binaries->options;
    const bool caches = cache_writer_caches(binaries->cache_writer);
    root_dirs_update(binaries->roots, mapping->pid);
    if (options->has_unseen_samples && mapping->protection & PROT_EXEC)
        mark_binary(binaries, binary);
    if (binary_is_jit(binary) && (options->is_live || caches))
        jit_watcher_handle_mapping(binaries->jit, binary, mapping, is_new);
    /* A 64-bit program's vdso is the same as perch's own. */
    if (!binary_is_file(binary) || str_equal(binary->identity.path, VDSO_NAME))
        return false;
    const bool is_late = hold(binaries, binary, mapping, version, is_new);
    /* The file may have been rebuilt by the time that its first sample arrives, so cache it now. */
    const bool is_at_risk =
        is_new ? binary_is_too_large_to_hold(binary) : options->has_late_samples;
    if (use_of(binaries, binary)->is_cached ? is_late
                                            : caches && is_at_risk && binary_may_change(binary))
        queue_for_cache(binaries, binary);
    return is_late;
}

/* A JIT map is named after a pid, which a later process may reuse. So the later one's mappings get
 * a generation of their own. */
static const Binary *mark_if_pid_reused(const HeldBinaries *binaries, Model *model,
                                        const Record *record, MmapRecord *mapping)
{
    const Binary *binary = model_binary_of(model, mapping);
    const u64 count =
        binary_is_jit(binary) ? jit_watcher_predecessors(binaries->jit, mapping->pid) : 0;
    if (!count)
        return binary;
    record_set_generation(record, mapping->generation = (u32)mapping->generation | count << 32);
    return model_binary_of(model, mapping);
}

bool held_binaries_handle_mmap(HeldBinaries *binaries, Model *model, const Record *record,
                               MmapRecord *mapping, MappingTimes times, bool is_new)
{
    if (jit_files_mark_dump(mapping))
        record_set_file_offset(record, mapping->file_offset);
    const Binary *binary = model_binary_of(model, mapping);
    const u64 generation = mapping->generation;
    MappedVersion version = {0};
    if (binary_versions(binary))
        version = find_version(binaries, binary, mapping, times, is_new);
    if (version.mark)
        record_set_generation(record,
                              mapping->generation = (u32)generation | (u64)version.mark << 32);
    binary = mark_if_pid_reused(binaries, model, record, mapping);
    const bool is_late = handle_mapping(binaries, binary, mapping, version.file, is_new);
    /* Only now is it known whether the file is ELF. */
    if (binary->identity.kind == BINARY_FILE && !mapping->build_id.size &&
        mapping->path[0] == '/' && !binary_user_file(binary) &&
        jit_files_mark_code(mapping, jit_watcher_has_dump(binaries->jit, mapping->pid))) {
        record_set_generation(record, mapping->generation = generation);
        record_set_mapping_flags(record, mapping->flags);
        binary = mark_if_pid_reused(binaries, model, record, mapping);
        handle_mapping(binaries, binary, mapping, NULL, is_new);
    }
    return is_late;
}

void held_binaries_handle_task(HeldBinaries *binaries, const Record *record)
{
    const bool is_fork =
        record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    TaskRecord task;
    if ((!is_fork && record->type != PERF_RECORD_EXIT) || !record_decode_task(record, &task) ||
        task.pid != task.tid)
        return;
    if (is_fork) {
        root_dirs_handle_fork(binaries->roots, task.pid, task.parent_pid);
        jit_watcher_handle_fork(binaries->jit, task.pid);
    } else {
        root_dirs_handle_exit(binaries->roots, task.pid);
        jit_watcher_handle_exit(binaries->jit, task.pid);
    }
}

void held_binaries_end_round(HeldBinaries *binaries)
{
    root_dirs_end_round(binaries->roots);
}

static size_t slot_of(const Frame *frame)
{
    return (frame->offset / CODE_WATCH_BLOCK + frame->binary) % WATCHED_SLOTS;
}

static bool is_watched(const HeldBinaries *binaries, const Frame *frame)
{
    const WatchedBlock *slot = &binaries->watched[slot_of(frame)];
    return slot->block == frame->offset / CODE_WATCH_BLOCK && slot->binary == frame->binary;
}

static void watch_jit_address(HeldBinaries *binaries, const Frame *frame)
{
    if (is_watched(binaries, frame))
        return;
    binaries->watched[slot_of(frame)] =
        (WatchedBlock){.block = frame->offset / CODE_WATCH_BLOCK, .binary = frame->binary};
    jit_watcher_watch_address(binaries->jit, catalog_binary(binaries->catalog, frame->binary),
                              frame->offset);
}

void held_binaries_mark_hit(HeldBinaries *binaries, const Stack *stack)
{
    if (G_UNLIKELY(binaries->uses->len < catalog_binaries(binaries->catalog)->len))
        g_array_set_size(binaries->uses, catalog_binaries(binaries->catalog)->len);
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
        Use *use = &g_array_index(binaries->uses, Use, frame->binary);
        if (G_UNLIKELY(!use->is_hit)) {
            const Binary *binary = catalog_binary(binaries->catalog, frame->binary);
            g_ptr_array_add(binaries->hit, (void *)binary);
            use->is_hit = true;
            use->is_jit_code = binary->identity.kind == BINARY_JIT;
        }
        if (use->is_jit_code && frame->offset)
            watch_jit_address(binaries, frame);
    }
}

void held_binaries_find_hits(const HeldBinaries *binaries, const Stack *stack, GArray *hits)
{
    const GArray *uses = binaries->uses;
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
        const Use use =
            frame->binary < uses->len ? g_array_index(uses, Use, frame->binary) : (Use){0};
        if (G_UNLIKELY(!use.is_hit ||
                       (use.is_jit_code && frame->offset && !is_watched(binaries, frame))))
            g_array_append_vals(hits, frame, 1);
    }
}

/* The mappings of the kernel and its modules go only to the model. */
static void mark_kernel_code(HeldBinaries *binaries)
{
    const GPtrArray *all = catalog_binaries(binaries->catalog);
    for (; binaries->searched < all->len; binaries->searched++) {
        const Binary *binary = all->pdata[binaries->searched];
        if (binary->identity.kind == BINARY_KERNEL || binary->identity.kind == BINARY_MODULE)
            mark_binary(binaries, binary);
    }
}

void held_binaries_cache_hit(HeldBinaries *binaries, bool is_end)
{
    if (binaries->options.has_unseen_samples)
        mark_kernel_code(binaries);
    while (binaries->hits_handled < binaries->hit->len) {
        const Binary *binary = binaries->hit->pdata[binaries->hits_handled++];
        if (binary_is_jit(binary))
            jit_watcher_handle_hit(binaries->jit, binary);
        else if (!use_of(binaries, binary)->is_cached)
            queue_for_cache(binaries, binary);
    }
    jit_watcher_cache_hit(binaries->jit, is_end, binaries->cache_writer, &binaries->jit_error);
}

void held_binaries_take_records(HeldBinaries *binaries, bool is_end, GByteArray *out)
{
    if (is_piped(&binaries->options) && is_end)
        held_binaries_cache_hit(binaries, true);
    if (is_piped(&binaries->options) && (is_end || binaries->is_awaited))
        cache_writer_await(binaries->cache_writer, is_end ? UINT64_MAX : LONGEST_WAIT);
    binaries->is_awaited = false;
    cache_writer_take_records(binaries->cache_writer, out);
}

void held_binaries_reload_jit_files(HeldBinaries *binaries, const bool *is_hit)
{
    jit_watcher_reload(binaries->jit, is_hit);
}

void held_binaries_mark_used(const HeldBinaries *binaries, bool *is_used)
{
    jit_watcher_mark_used(binaries->jit, is_used);
    for (guint i = 0; i < binaries->uses->len; i++)
        is_used[i] |= g_array_index(binaries->uses, Use, i).is_cached ||
                      g_array_index(binaries->uses, Use, i).is_hit;
}

void held_binaries_handle_retired(HeldBinaries *binaries)
{
    root_dirs_forget_binaries(binaries->roots);
    jit_watcher_handle_retired(binaries->jit);
    u64 in_use = 0;
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(binaries->catalog))
        in_use += binary_size_in_memory(binary);
    binaries->memory_left = saturating_subtract(binaries->memory_limit, in_use);
}

void held_binaries_list_hit(const HeldBinaries *binaries, GHashTable *build_ids)
{
    FOR_EACH_POINTER(Binary, binary, binaries->hit) {
        const BuildId id = binary_build_id(binary);
        if (id.size)
            g_hash_table_insert(build_ids, g_strdup(binary->identity.path),
                                g_memdup2(&id, sizeof id));
    }
}

GBytes *held_binaries_finish(HeldBinaries *binaries, GError **warning)
{
    held_binaries_cache_hit(binaries, true);
    const GArray *stand_ins =
        cache_writer_finish(binaries->cache_writer, binaries->jit_error, warning);
    if (!binaries->options.cache.lists_build_ids)
        return NULL;
    g_autoptr(GArray) list = build_id_list_of(binaries->hit);
    return build_id_list_pack(g_array_append_vals(list, stand_ins->data, stand_ins->len));
}

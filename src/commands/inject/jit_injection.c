#include "commands/inject/jit_injection.h"

#include "perfdata/pack.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jit_elf.h"

#include <sys/mman.h>

/* Where a reader of the records written so far believes a function to be. */
typedef struct {
    const Symbol *function;
    u64 start;
} EmittedMapping;

struct JitInjection {
    char *folder;
    OutputFlags output_flags;
    GArray *files;
    GHashTable *files_by_dump;
    GHashTable *emitted; /* by pid: an Overlay of EmittedMappings, NULL for other mappings */
    Arena arena;
};

JitInjection *jit_injection_new(const char *folder, OutputFlags flags)
{
    JitInjection *injection = g_new(JitInjection, 1);
    *injection = (JitInjection){
        .folder = g_canonicalize_filename(folder, NULL),
        .output_flags = flags,
        .files = ARRAY_OF(BuildIdRecord),
        .files_by_dump = g_hash_table_new(NULL, NULL),
        .emitted = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref)};
    return injection;
}

void jit_injection_free(JitInjection *injection)
{
    g_free(injection->folder);
    g_array_unref(injection->files);
    g_hash_table_unref(injection->files_by_dump);
    g_hash_table_unref(injection->emitted);
    arena_clear(&injection->arena);
    g_free(injection);
}

const GArray *jit_injection_files(const JitInjection *injection)
{
    return injection->files;
}

bool jit_injection_filter(JitInjection *injection, const Worker *worker)
{
    const Record *record = &worker->current->record;
    TaskRecord task;
    MmapRecord mmap;
    if (record->type == PERF_RECORD_FORK && record_decode_task(record, &task) &&
        task.pid == task.tid)
        g_hash_table_remove(injection->emitted, GINT_TO_POINTER(task.pid));
    if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
        record_cpu_mode(record) != PERF_RECORD_MISC_USER || !record_decode_mmap(record, &mmap))
        return true;
    Overlay *emitted = g_hash_table_lookup(injection->emitted, GINT_TO_POINTER(mmap.pid));
    if (emitted)
        overlay_paint(emitted, &injection->arena, mmap.start, mmap.start + mmap.size, NULL);
    const Binary *binary = model_binary_of(worker->session->model, &mmap);
    return binary->identity.kind != BINARY_JIT_DUMP || !jitdump_index_of(binary);
}

/* The name has part of the build id, so that a later, longer dump does not overwrite this file. */
static const BuildIdRecord *file_of(JitInjection *injection, const Binary *dump, GError **error)
{
    static const OutputKind elf = {.name = "an ELF file", .start = "\\x7fELF"};
    BuildIdRecord *file = g_hash_table_lookup(injection->files_by_dump, dump);
    if (file)
        return file;
    file = arena_new(&injection->arena, BuildIdRecord, 1);
    g_autoptr(GBytes) image = jit_elf_pack(jitdump_index_of(dump), &file->id);
    g_autofree char *name =
        g_strdup_printf("jit-%d-%.8s.so", dump->identity.pid, build_id_text(&file->id).hex);
    g_autofree char *path = g_build_filename(injection->folder, name, NULL);
    if (!output_file_write(path, &elf, injection->output_flags, bytes_view(image), error))
        return NULL;
    file->cpu_mode = PERF_RECORD_MISC_USER;
    file->path = arena_strdup(&injection->arena, path);
    g_array_append_vals(injection->files, file, 1);
    g_hash_table_insert(injection->files_by_dump, (void *)dump, file);
    return file;
}

static bool map_place(JitInjection *injection, const Worker *worker, const Location *location,
                      u64 address, GByteArray *out, GError **error)
{
    const Sample *sample = &worker->sample;
    Overlay *emitted = g_hash_table_lookup(injection->emitted, GINT_TO_POINTER(sample->pid));
    if (!emitted)
        g_hash_table_insert(injection->emitted, GINT_TO_POINTER(sample->pid),
                            emitted = overlay_new());
    const Patch patch = overlay_find(emitted, address);
    const EmittedMapping *before = patch.top ? patch.top->item : NULL;
    const Symbol *function =
        location->binary->identity.kind == BINARY_JIT_DUMP ? location_function(location) : NULL;
    if (function && !jit_was_read_first(location->binary, function))
        function = NULL;
    const u64 start = function ? address - (location->address - function->start) : patch.start;
    if (before ? before->function == function && before->start == start : !function)
        return true;

    /* Where code has gone, map anonymous memory. */
    MmapRecord mmap = {.pid = sample->pid,
                       .tid = sample->tid,
                       .start = start,
                       .size = function ? function->size : patch.end - start,
                       .protection = PROT_READ | PROT_EXEC,
                       .flags = MAP_PRIVATE,
                       .path = "//anon"};
    if (function) {
        const BuildIdRecord *file = file_of(injection, location->binary, error);
        if (!file)
            return false;
        mmap.file_offset = function->start;
        mmap.build_id = file->id;
        mmap.path = file->path;
    }
    const EmittedMapping now = {.function = function, .start = start};
    overlay_paint(emitted, &injection->arena, start, start + mmap.size,
                  function ? arena_copy(&injection->arena, &now, sizeof now) : NULL);
    const Event *first = worker->session->header->events->pdata[0];
    pack_mmap(out, first, &mmap, PERF_RECORD_MISC_USER);
    pack_set_time(out, first, sample->time);
    return true;
}

bool jit_injection_map_sample(JitInjection *injection, const Worker *worker, const Stack *places,
                              GByteArray *out, GError **error)
{
    for (u32 i = 0; i < places->depth; i++) {
        const Frame frame = places->frames[i];
        const Binary *binary = catalog_binary(worker->session->catalog, frame.binary);
        if (binary_is_jit(binary) &&
            !map_place(injection, worker, binary_locate(binary, frame_code_offset(frame)),
                       places->addresses[i] - (frame.kind != FRAME_EXACT), out, error))
            return false;
    }
    return true;
}

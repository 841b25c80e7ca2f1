#include "record/side_band/live_processes.h"

#include "kernel/clock.h"
#include "process/mmap_identity.h"
#include "process/pending_records.h"
#include "record/side_band/text_copy.h"
#include "symbols/cache/mapped_file.h"
#include "system/host.h"
#include "system/process.h"

#include <sys/mman.h>

/* A loader may make its memory executable before it has filled it. */
enum { LOOKS_FOR_A_COPY = 16, STEPS_OF_A_COPY = 3 };

/* In records, which take some 100 bytes each. */
enum { HISTORY_KEPT = 100000 };

typedef struct {
    pid_t pid;
    u64 since;
    unsigned looks_left;
} Suspect;

void scene_init(Scene *scene, const Header *header, NamingOptions naming,
                const HoldingOptions *options)
{
    naming.is_recording = true;
    naming.hostname = host_name();
    naming.os_release = host_release();
    Catalog *catalog = catalog_new(&naming);
    *scene = (Scene){header,
                     header->events->pdata[0],
                     catalog,
                     model_new(catalog, arch_name_is_64_bit(host_machine())),
                     .holdings = holdings_new(catalog, options),
                     .changes = changes_new(),
                     .most_applied = HISTORY_KEPT,
                     .suspects = ARRAY_OF(Suspect),
                     .clock_offset = process_clock_offset(getpid())};
    stack_reader_init(&scene->stacks, scene->model, catalog, host_machine());
}

void scene_clear(Scene *scene)
{
    g_array_unref(scene->suspects);
    g_array_unref(scene->changes);
    holdings_free(scene->holdings);
    stack_reader_clear(&scene->stacks);
    model_free(scene->model);
    catalog_free(scene->catalog);
}

static void forget_rules(Scene *scene)
{
    rule_cache_free(scene->stacks.rules);
    scene->stacks.rules = rule_cache_new(scene->catalog);
}

void scene_retire_binaries(Scene *scene, bool *is_used)
{
    holdings_mark_binaries(scene->holdings, is_used);
    if (!catalog_retire(scene->catalog, is_used))
        return;
    holdings_see_retirement(scene->holdings);
    forget_rules(scene);
}

static bool decode_code_mapping(const Record *record, MmapRecord *mmap)
{
    return record->type == PERF_RECORD_MMAP2 && record_cpu_mode(record) == PERF_RECORD_MISC_USER &&
           record_decode_mmap(record, mmap) && mmap->protection & PROT_EXEC;
}

/* A process's map is named after its number, which a later process may have too. */
static const Binary *mark_if_successor(Scene *scene, const Record *record, MmapRecord *mmap)
{
    const Binary *binary = model_binary_of(scene->model, mmap);
    const u64 count =
        binary_is_jit(binary) ? holdings_jit_predecessors(scene->holdings, mmap->pid) : 0;
    if (!count)
        return binary;
    record_set_generation(record, mmap->generation = (u32)mmap->generation | count << 32);
    return model_binary_of(scene->model, mmap);
}

/* From the records' clock to the one that stamps files. */
static MappingTimes times_of(const Scene *scene, u64 since, u64 until)
{
    const Attr *attr = &scene->first->attr;
    if (!since || !(attr->flags & ATTR_USE_CLOCKID))
        return (MappingTimes){0};
    const bool is_shifted = attr->clockid != CLOCK_REALTIME && attr->clockid != CLOCK_TAI;
    const u64 now = clock_now(attr->clockid) - (is_shifted ? (u64)scene->clock_offset : 0),
              time_of_day = clock_now(CLOCK_REALTIME);
    return (MappingTimes){time_of_day - time_between(since, now),
                          time_of_day - time_between(until, now)};
}

/* Files are taken hold of at once, since their process may not be there when their turn comes. That
 * is known to have run on `until` some time. */
static void hold_files(Scene *scene, const Record *record, u64 time, u64 until)
{
    TaskRecord task;
    MmapRecord mmap;
    if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task) &&
        task.pid == task.tid)
        holdings_see_exit(scene->holdings, task.pid);
    if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
        record_decode_task(record, &task) && task.pid == task.tid)
        holdings_see_fork(scene->holdings, task.pid, task.parent_pid);
    if (!decode_code_mapping(record, &mmap))
        return;
    if (mapped_is_jit_dump(&mmap))
        record_set_file_offset(record, mmap.file_offset = (u64)process_clock_offset(mmap.pid));
    const Binary *binary = model_binary_of(scene->model, &mmap);
    const u64 generation = mmap.generation;
    MappedVersion version = {0};
    if (binary_versions(binary))
        version = holdings_find_version(scene->holdings, binary, &mmap,
                                        times_of(scene, time, until), time != 0);
    if (version.mark)
        record_set_generation(record, mmap.generation = (u32)generation | (u64)version.mark << 32);
    if (holdings_see_mapping(scene->holdings, mark_if_successor(scene, record, &mmap), &mmap,
                             version.file, time != 0))
        forget_rules(scene);
    if (holdings_is_jit_code(scene->holdings, model_binary_of(scene->model, &mmap), &mmap)) {
        record_set_generation(record, mmap.generation = generation);
        record_set_mapping_flags(record, mmap.flags |= MAPPING_OF_JIT_CODE);
        holdings_see_mapping(scene->holdings, mark_if_successor(scene, record, &mmap), &mmap, NULL,
                             time != 0);
    }
}

static void hear(Scene *scene, const Record *record, u64 until)
{
    const u64 time = record_time(record, scene->first);
    hold_files(scene, record, time, until);
    if (model_wants(record) || record->type == PERF_RECORD_EXIT)
        changes_add(scene->changes, record, time);
}

void scene_open(Scene *scene, Bytes present, const Scene *earlier)
{
    if (earlier)
        holdings_succeed(scene->holdings, earlier->holdings);
    Cursor rest = cursor_over(present, false);
    for (Record record; record_next(&rest, &record);)
        hear(scene, &record, 0);
    if (earlier)
        FOR_EACH_POINTER(Binary, binary, catalog_binaries(scene->catalog))
            binary_inherit(binary, catalog_binaries(earlier->catalog));
}

/* Whether the file's code was there before, with at most the steps of making a copy between. */
static bool covers_code_of_file(const Scene *scene, const Space *space, u64 address, u64 moment)
{
    for (unsigned step = 0; step < STEPS_OF_A_COPY && moment; step++) {
        const Mapping *before = space_find(space, address, moment - 1).mapping;
        if (!before || (before->is_executable &&
                        binary_has_file(catalog_binary(scene->catalog, before->binary))))
            return before;
        moment = before->since;
    }
    return false;
}

static void suspect(Scene *scene, pid_t pid, u64 moment)
{
    const Suspect fresh = {pid, moment, moment ? LOOKS_FOR_A_COPY : 1};
    FOR_EACH(Suspect, known, scene->suspects) {
        if (known->pid == pid) {
            *known = fresh;
            return;
        }
    }
    g_array_append_val(scene->suspects, fresh);
}

static void apply(void *context, const Record *record, u64 moment)
{
    Scene *scene = context;
    MmapRecord mmap;
    model_apply(scene->model, record, moment);
    scene->applied++;
    if (!decode_code_mapping(record, &mmap))
        return;
    const Space *space = model_thread(scene->model, mmap.pid, mmap.tid, moment).space;
    const Binary *binary = model_binary_of(scene->model, &mmap);
    const bool may_be_copy =
        binary->identity.kind == BINARY_JIT ||
        (g_str_has_suffix(mmap.path, DELETED_SUFFIX) && !binary_has_file(binary));
    if (may_be_copy && (!moment || model_ends_gap(scene->model, moment) ||
                        covers_code_of_file(scene, space, mmap.start, moment)))
        suspect(scene, mmap.pid, moment);
}

static void look_for_copies(Scene *scene, u64 earliest, GByteArray *out)
{
    const guint start = out->len;
    for (guint i = scene->suspects->len; i--;) {
        Suspect *process = &g_array_index(scene->suspects, Suspect, i);
        if (text_copies_describe(process->pid, scene->first, MAX(process->since + 1, earliest),
                                 out) ||
            !--process->looks_left)
            g_array_remove_index_fast(scene->suspects, i);
    }
    Cursor found = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&found, &record);) {
        const u64 time = record_time(&record, scene->first);
        hold_files(scene, &record, time, time);
        model_apply(scene->model, &record, time);
    }
}

typedef struct {
    Record record;
    u64 time;
    u64 until; /* of a mapping: its program had not ended by then */
} TimedRecord;

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const TimedRecord *)a)->time, ((const TimedRecord *)b)->time);
}

/* The records are in order. */
static void find_ends(GArray *records, u64 latest)
{
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    TaskRecord task;
    CommRecord comm;
    MmapRecord mmap;
    for (guint i = records->len; i--;) {
        TimedRecord *each = &g_array_index(records, TimedRecord, i);
        const Record *record = &each->record;
        if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task))
            g_hash_table_insert(ends, GINT_TO_POINTER(task.tid), each);
        if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC &&
            record_decode_comm(record, &comm))
            g_hash_table_insert(ends, GINT_TO_POINTER(comm.tid), each);
        if (!decode_code_mapping(record, &mmap) || mmap.build_id.size)
            continue;
        const TimedRecord *end = g_hash_table_lookup(ends, GINT_TO_POINTER(mmap.tid));
        each->until = end ? end->time : latest;
    }
}

/*
 * A ring's records may be drained a round after later ones of another's. But whatever came before a
 * sample is here with it, and so is whatever came before an earlier round's records.
 */
void scene_advance(Scene *scene, Bytes records, GByteArray *out)
{
    const u64 latest_two_before = scene->latest_before;
    u64 settled = scene->latest_before = scene->latest;
    g_autoptr(GArray) others = ARRAY_OF(TimedRecord);
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        const Event *event = header_event_of(scene->header, &record);
        const u64 time = event ? record_time(&record, event) : 0;
        scene->latest = MAX(scene->latest, time);
        u64 since;
        if (record.type == PERF_RECORD_SAMPLE || record_decode_gap(&record, &since))
            settled = MAX(settled, time ?: UINT64_MAX);
        if (record.type != PERF_RECORD_SAMPLE &&
            (model_wants(&record) || record.type == PERF_RECORD_EXIT))
            g_array_append_vals(others, &(TimedRecord){record, time}, 1);
    }
    /* A process's fork may be in a later ring than its mappings. */
    array_sort_if_needed(others, compare_times);
    find_ends(others, scene->latest);
    FOR_EACH(TimedRecord, other, others)
        hear(scene, &other->record, other->until);
    holdings_end_round(scene->holdings);
    changes_apply(scene->changes, settled, apply, scene);
    look_for_copies(scene, latest_two_before, out);
    stack_reader_forget(&scene->stacks);
}

static GArray *mapped_ranges(i32 pid)
{
    g_autofree char *text = process_read_maps(pid, pid);
    g_autoptr(GArray) ranges = ARRAY_OF(AddressRange);
    MmapRecord mmap;
    for (char *rest = text; process_next_mapping(&rest, &mmap);)
        g_array_append_vals(ranges, &(AddressRange){mmap.start, mmap.start + mmap.size}, 1);
    return ranges->len ? g_steal_pointer(&ranges) : NULL;
}

Model *scene_forget_past(Scene *scene)
{
    Model *past = scene->model;
    u64 kept;
    /* A thread's last samples come after the record of its exit. */
    scene->stacks.model = scene->model = model_of_present(
        past, scene->latest - MIN(scene->latest, NS_PER_SECOND), mapped_ranges, &kept);
    scene->most_applied = HISTORY_KEPT + kept;
    scene->applied = 0;
    return past;
}

void scene_keep_past(Scene *scene)
{
    scene->most_applied = UINT64_MAX;
}

static void apply_again(void *model, const Record *record, u64 moment)
{
    model_apply(model, record, moment);
}

void scene_recall(Scene *scene, Bytes records, u64 settled)
{
    model_free(scene->model);
    scene->stacks.model = scene->model =
        model_new(scene->catalog, arch_name_is_64_bit(host_machine()));
    stack_reader_forget(&scene->stacks);
    g_array_set_size(scene->changes, 0);
    Cursor rest = cursor_over(records, false);
    MmapRecord mmap;
    for (Record record; record_next(&rest, &record);) {
        if (model_wants(&record))
            changes_add(scene->changes, &record, record_time(&record, scene->first));
        /* The catalog spares what has been looked up. */
        if (decode_code_mapping(&record, &mmap))
            model_binary_of(scene->model, &mmap);
    }
    changes_apply(scene->changes, settled, apply_again, scene->model);

    g_autofree bool *is_used = g_new0(bool, catalog_binaries(scene->catalog)->len);
    scene_retire_binaries(scene, is_used);
}

void scene_tidy(Scene *scene)
{
    holdings_catch_up(scene->holdings);
    if (scene->applied >= scene->most_applied)
        model_free(scene_forget_past(scene));
}

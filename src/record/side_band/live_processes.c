#include "record/side_band/live_processes.h"

#include "kernel/clock.h"
#include "process/pending_records.h"
#include "record/side_band/huge_page_text.h"
#include "symbols/cache/mapped_file.h"
#include "system/host.h"
#include "system/process.h"

#include <sys/mman.h>

/* A loader may make its memory executable before it has copied the code, so search repeatedly. */
enum { MOST_COPY_SEARCHES = 16, MOST_COPY_STEPS = 3 };

/* In side-band records, which take about 100 bytes each. */
enum { HISTORY_KEPT = 100000 };

typedef struct {
    pid_t pid;
    u64 since;
    unsigned searches_left;
} CopyCandidate;

static void stack_reader_free(void *reader)
{
    stack_reader_clear(reader);
    g_free(reader);
}

void live_processes_init(LiveProcesses *processes, const Header *header, NamingOptions naming,
                         const HeldBinariesOptions *options, unsigned groups)
{
    naming.is_recording = true;
    naming.hostname = host_name();
    naming.os_release = host_release();
    Catalog *catalog = catalog_new(&naming);
    *processes = (LiveProcesses){.header = header,
                                 .first = header->events->pdata[0],
                                 .catalog = catalog,
                                 .model = model_new(catalog, arch_name_is_64_bit(host_machine())),
                                 .pool = pool_new(MAX(groups, 1)),
                                 .stack_readers = POINTERS_FREED_BY(stack_reader_free),
                                 .binaries = held_binaries_new(catalog, options),
                                 .changes = pending_records_new(),
                                 .most_applied = HISTORY_KEPT,
                                 .copy_candidates = ARRAY_OF(CopyCandidate),
                                 .clock_offset = process_clock_offset(getpid())};
    while (processes->stack_readers->len < pool_size(processes->pool)) {
        StackReader *reader = g_new(StackReader, 1);
        stack_reader_init(reader, processes->model, catalog, host_machine());
        g_ptr_array_add(processes->stack_readers, reader);
    }
}

void live_processes_clear(LiveProcesses *processes)
{
    g_array_unref(processes->copy_candidates);
    g_array_unref(processes->changes);
    g_clear_pointer(&processes->command_lines, command_lines_free);
    held_binaries_free(processes->binaries);
    pool_free(processes->pool);
    g_ptr_array_unref(processes->stack_readers);
    model_free(processes->model);
    catalog_free(processes->catalog);
}

static void reset_rule_cache(LiveProcesses *processes)
{
    FOR_EACH_POINTER(StackReader, reader, processes->stack_readers) {
        rule_cache_free(reader->rules);
        reader->rules = rule_cache_new(processes->catalog);
    }
}

static void show_model_to_readers(LiveProcesses *processes)
{
    FOR_EACH_POINTER(StackReader, reader, processes->stack_readers) {
        reader->model = processes->model;
        stack_reader_invalidate(reader);
    }
}

void live_processes_retire_binaries(LiveProcesses *processes, bool *is_used)
{
    held_binaries_mark_used(processes->binaries, is_used);
    if (!catalog_free_unused(processes->catalog, is_used))
        return;
    held_binaries_handle_retired(processes->binaries);
    reset_rule_cache(processes);
}

static bool decode_code_mapping(const Record *record, MmapRecord *mmap)
{
    return record->type == PERF_RECORD_MMAP2 && record_cpu_mode(record) == PERF_RECORD_MISC_USER &&
           record_decode_mmap(record, mmap) && mmap->protection & PROT_EXEC;
}

/* Converts from the records' clock to the clock that stamps files. */
static MappingTimes times_of(const LiveProcesses *processes, u64 since, u64 until)
{
    const Attr *attr = &processes->first->attr;
    if (!since || !(attr->flags & ATTR_USE_CLOCKID))
        return (MappingTimes){0};
    const bool is_shifted = attr->clockid != CLOCK_REALTIME && attr->clockid != CLOCK_TAI;
    const u64 now = clock_now(attr->clockid) - (is_shifted ? (u64)processes->clock_offset : 0),
              time_of_day = clock_now(CLOCK_REALTIME);
    return (MappingTimes){.since = time_of_day - time_between(since, now),
                          .until = time_of_day - time_between(until, now)};
}

/* Opens a record's files at once, since the process may have exited by the time that the record is
 * applied. The program that made the mapping is known to have run at least `until` that time. */
static void hold_files(LiveProcesses *processes, const Record *record, u64 time, u64 until)
{
    MmapRecord mmap;
    if (!decode_code_mapping(record, &mmap))
        held_binaries_handle_task(processes->binaries, record);
    else if (held_binaries_handle_mmap(processes->binaries, processes->model, record, &mmap,
                                       times_of(processes, time, until), time != 0))
        reset_rule_cache(processes);
}

static void handle_record(LiveProcesses *processes, const Record *record, u64 until)
{
    const u64 time = record_time(record, processes->first);
    hold_files(processes, record, time, until);
    if (processes->command_lines)
        command_lines_handle_record(processes->command_lines, record, time);
    if (model_wants(record))
        pending_records_add(processes->changes, record, time);
}

void live_processes_add_synthesized(LiveProcesses *processes, Bytes synthesized,
                                    const LiveProcesses *earlier)
{
    if (earlier)
        held_binaries_continue(processes->binaries, earlier->binaries);
    Cursor rest = cursor_over(synthesized, false);
    for (Record record; record_next(&rest, &record);)
        handle_record(processes, &record, 0);
    if (earlier)
        FOR_EACH_POINTER(Binary, binary, catalog_binaries(processes->catalog))
            binary_inherit(binary, catalog_binaries(earlier->catalog));
}

/* Whether a file's code was mapped at this address before, with at most the few mappings that
 * making a copy takes between. */
static bool covers_code_of_file(const LiveProcesses *processes, const AddressSpace *space,
                                u64 address, u64 moment)
{
    for (unsigned step = 0; step < MOST_COPY_STEPS && moment; step++) {
        const Mapping *before = address_space_find(space, address, moment - 1).mapping;
        if (!before || (before->is_executable &&
                        binary_user_file(catalog_binary(processes->catalog, before->binary))))
            return before;
        moment = before->since;
    }
    return false;
}

static void add_copy_candidate(LiveProcesses *processes, pid_t pid, u64 moment)
{
    const CopyCandidate fresh = {
        .pid = pid, .since = moment, .searches_left = moment ? MOST_COPY_SEARCHES : 1};
    FOR_EACH(CopyCandidate, known, processes->copy_candidates) {
        if (known->pid == pid) {
            *known = fresh;
            return;
        }
    }
    g_array_append_val(processes->copy_candidates, fresh);
}

static void apply(void *context, const Record *record, u64 moment)
{
    LiveProcesses *processes = context;
    MmapRecord mmap;
    model_apply(processes->model, record, moment);
    processes->applied++;
    if (!decode_code_mapping(record, &mmap))
        return;
    const AddressSpace *space = model_thread(processes->model, mmap.pid, mmap.tid, moment).space;
    const Binary *binary = model_binary_of(processes->model, &mmap);
    const bool may_be_copy =
        binary->identity.kind == BINARY_JIT ||
        (g_str_has_suffix(mmap.path, DELETED_SUFFIX) && !binary_user_file(binary));
    if (may_be_copy && (!moment || model_ends_gap(processes->model, moment) ||
                        covers_code_of_file(processes, space, mmap.start, moment)))
        add_copy_candidate(processes, mmap.pid, moment);
}

static void search_for_copies(LiveProcesses *processes, u64 earliest, GByteArray *out)
{
    const guint start = out->len;
    for (guint i = processes->copy_candidates->len; i--;) {
        CopyCandidate *process = &g_array_index(processes->copy_candidates, CopyCandidate, i);
        if (huge_page_text_synthesize(process->pid, processes->first,
                                      MAX(process->since + 1, earliest), out) ||
            !--process->searches_left)
            g_array_remove_index_fast(processes->copy_candidates, i);
    }
    Cursor found = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&found, &record);) {
        const u64 time = record_time(&record, processes->first);
        hold_files(processes, &record, time, time);
        model_apply(processes->model, &record, time);
    }
}

typedef struct {
    Record record;
    u64 time;
    u64 until; /* for a mapping: its program had not ended by then */
} RoundRecord;

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const RoundRecord *)a)->time, ((const RoundRecord *)b)->time);
}

/* Sets `until` for each mapping. The records are in time order. */
static void find_ends(GArray *records, u64 latest)
{
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    TaskRecord task;
    CommRecord comm;
    MmapRecord mmap;
    for (guint i = records->len; i--;) {
        RoundRecord *each = &g_array_index(records, RoundRecord, i);
        const Record *record = &each->record;
        if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task))
            g_hash_table_insert(ends, GINT_TO_POINTER(task.tid), each);
        if (record_is_exec(record) && record_decode_comm(record, &comm))
            g_hash_table_insert(ends, GINT_TO_POINTER(comm.tid), each);
        if (!decode_code_mapping(record, &mmap) || mmap.build_id.size)
            continue;
        const RoundRecord *end = g_hash_table_lookup(ends, GINT_TO_POINTER(mmap.tid));
        each->until = end ? end->time : latest;
    }
}

/* Adds the part's side-band records to `others`, and returns its times. */
static RecordTimes scan_part(const LiveProcesses *processes, const RecordPart *part, GArray *others)
{
    if (part->is_of_group)
        return part->times;
    RecordTimes times = {0};
    Cursor rest = cursor_over(bytes_in(part->records), false);
    for (Record record; record_next(&rest, &record);) {
        const u64 time =
            record_times_add(&times, &record, header_event_of(processes->header, &record));
        if (record.type == PERF_RECORD_SAMPLE)
            continue;
        if (record_decode_gap(&record, &(u64){0}))
            times.latest_sample = MAX(times.latest_sample, time ?: UINT64_MAX);
        if (model_wants(&record))
            ARRAY_ADD(RoundRecord, others, .record = record, .time = time);
    }
    return times;
}

/*
 * One ring buffer's records may be drained a round after later records of another. But every record
 * from before a sample has arrived with that sample, as has every record from before the previous
 * round's end.
 */
void live_processes_advance(LiveProcesses *processes, const RecordBatch *batch, GByteArray *out)
{
    const u64 latest_two_before = processes->latest_before;
    u64 watermark = processes->latest_before = processes->latest;
    g_autoptr(GArray) others = ARRAY_OF(RoundRecord);
    FOR_EACH(RecordPart, part, batch->parts) {
        const RecordTimes times = scan_part(processes, part, others);
        processes->latest = MAX(processes->latest, times.latest);
        watermark = MAX(watermark, times.latest_sample);
    }
    /* A process's fork may be in a later ring buffer than its mappings. */
    array_sort_if_needed(others, compare_times);
    find_ends(others, processes->latest);
    FOR_EACH(RoundRecord, other, others)
        handle_record(processes, &other->record, other->until);
    held_binaries_end_round(processes->binaries);
    pending_records_apply(processes->changes, watermark, apply, processes);
    search_for_copies(processes, latest_two_before, out);
    show_model_to_readers(processes);
}

static GArray *mapped_ranges(i32 pid)
{
    g_autofree char *text = process_read_maps(pid, pid);
    g_autoptr(GArray) ranges = ARRAY_OF(AddressRange);
    MmapRecord mmap;
    for (char *rest = text; process_next_mapping(&rest, &mmap);)
        ARRAY_ADD(AddressRange, ranges, .start = mmap.start, .end = mmap.start + mmap.size);
    return ranges->len ? g_steal_pointer(&ranges) : NULL;
}

Model *live_processes_drop_history(LiveProcesses *processes)
{
    Model *old = processes->model;
    u64 kept;
    /* Keep one more second, as a thread's last samples come after its EXIT record. */
    processes->model = model_copy_latest(old, saturating_subtract(processes->latest, NS_PER_SECOND),
                                         mapped_ranges, &kept);
    show_model_to_readers(processes);
    processes->most_applied = HISTORY_KEPT + kept;
    processes->applied = 0;
    return old;
}

void live_processes_keep_history(LiveProcesses *processes)
{
    processes->most_applied = UINT64_MAX;
}

static void apply_again(void *model, const Record *record, u64 moment)
{
    model_apply(model, record, moment);
}

void live_processes_rebuild(LiveProcesses *processes, Bytes records, u64 watermark)
{
    model_free(processes->model);
    processes->model = model_new(processes->catalog, arch_name_is_64_bit(host_machine()));
    show_model_to_readers(processes);
    g_array_set_size(processes->changes, 0);
    Cursor rest = cursor_over(records, false);
    MmapRecord mmap;
    for (Record record; record_next(&rest, &record);) {
        if (model_wants(&record))
            pending_records_add(processes->changes, &record,
                                record_time(&record, processes->first));
        /* The catalog does not retire a binary that has been looked up. */
        if (decode_code_mapping(&record, &mmap))
            model_binary_of(processes->model, &mmap);
    }
    pending_records_apply(processes->changes, watermark, apply_again, processes->model);

    g_autofree bool *is_used = g_new0(bool, catalog_binaries(processes->catalog)->len);
    live_processes_retire_binaries(processes, is_used);
}

void live_processes_end_round(LiveProcesses *processes)
{
    held_binaries_cache_hit(processes->binaries, false);
    if (processes->applied >= processes->most_applied)
        model_free(live_processes_drop_history(processes));
}

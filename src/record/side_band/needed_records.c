/*
 * The scan goes backwards in time. A sample needs its thread's fork, name and mappings, so the
 * records that give those are marked. At a fork, what the child still needs is needed of its
 * parent.
 */
#include "record/side_band/needed_records.h"

#include "base/intern.h"

/* A sample in the kernel's part of an exec still returns to the previous program. */
enum { EXECS_PER_SAMPLE = 2 };

/* What is needed of the thread that has a tid, at the time that the scan has reached. */
typedef struct {
    bool fork, name;
    /* Kept if any other record of the thread is, or the thread would seem never to exit. */
    SideBandRecord *exit;
    /* The rest are set on a main thread, for its process. */
    unsigned execs; /* how many execs back its mappings are needed */
    u64 asked_at;   /* the last step at which they were needed */
} ThreadNeeds;

typedef struct {
    SideBandRecord *record;
    guint samples_left;
} Unloading;

typedef struct {
    u8 *bytes;
    u64 watermark, step;
    guint samples_left;
    InternTable *threads; /* from a tid to its ThreadNeeds */
    /* From a mapping's pid and range to the process's `asked_at` at that time. */
    InternTable *ranges;
    InternTable *unloadings; /* from an address in the kernel to an Unloading */
} BackwardScan;

bool needed_records_handles(const Record *record)
{
    u64 since;
    return record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM ||
           record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
           record->type == PERF_RECORD_NAMESPACES || record->type == PERF_RECORD_KSYMBOL ||
           record_decode_gap(record, &since);
}

static ThreadNeeds *needs_of(const BackwardScan *scan, i32 tid)
{
    return intern(scan->threads, &tid, sizeof tid);
}

/* A reader finds a thread's process by tid, which an earlier thread may have had. */
static ThreadNeeds *require_fork(const BackwardScan *scan, i32 tid)
{
    ThreadNeeds *needs = needs_of(scan, tid);
    needs->fork = true;
    if (needs->exit)
        needs->exit->is_needed = true;
    return needs;
}

static void require_mappings(BackwardScan *scan, i32 pid, unsigned execs)
{
    ThreadNeeds *process = require_fork(scan, pid);
    process->execs = MAX(process->execs, execs);
    process->asked_at = ++scan->step;
}

static void require_all(BackwardScan *scan, i32 pid, i32 tid)
{
    require_fork(scan, tid)->name = true;
    require_mappings(scan, pid, EXECS_PER_SAMPLE);
}

static bool needs_comm(BackwardScan *scan, const Record *record, bool is_recent)
{
    CommRecord comm;
    if (!record_decode_comm(record, &comm))
        return false;
    ThreadNeeds *process = needs_of(scan, comm.pid);
    const bool is_wanted_exec = record_is_exec(record) && process->execs;
    process->execs -= is_wanted_exec;
    if (!is_recent && !is_wanted_exec && !needs_of(scan, comm.tid)->name)
        return false;
    require_fork(scan, comm.tid)->name = false;
    return true;
}

static bool needs_mapping(BackwardScan *scan, const MmapRecord *mmap, bool is_recent)
{
    const ThreadNeeds *process = needs_of(scan, mmap->pid);
    if (!is_recent && !process->execs)
        return false;
    const u64 range[] = {(u64)mmap->pid, mmap->start, mmap->size};
    u64 *asked_at = intern(scan->ranges, range, sizeof range);
    /* A later mapping replaced this one before any sample needed it. */
    if (!is_recent && *asked_at == process->asked_at)
        return false;
    *asked_at = process->asked_at;
    require_fork(scan, mmap->tid);
    return true;
}

static bool needs_fork(BackwardScan *scan, const Record *record, bool is_recent)
{
    TaskRecord task;
    if (!record_decode_task(record, &task))
        return false;
    if (is_recent)
        require_all(scan, task.pid, task.tid);
    const bool is_needed = needs_of(scan, task.tid)->fork;
    const ThreadNeeds child = *needs_of(scan, task.tid);
    *needs_of(scan, task.tid) = (ThreadNeeds){0};
    if (child.name)
        require_fork(scan, task.parent_tid)->name = true;
    if (is_needed && task.pid != task.tid) {
        require_fork(scan, task.pid);
    } else if (child.execs && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
        require_fork(scan, task.parent_tid);
        require_mappings(scan, task.parent_pid, child.execs);
    } else {
        record_set_misc(record, record->misc | PERF_RECORD_MISC_FORK_EXEC);
    }
    return is_needed;
}

static bool needs_exit(const BackwardScan *scan, SideBandRecord *entry, const Record *record)
{
    TaskRecord task;
    if (!record_decode_task(record, &task))
        return false;
    ThreadNeeds *needs = needs_of(scan, task.tid);
    needs->exit = entry;
    return needs->fork;
}

/* Code that was loaded and unloaded between two samples is not needed. */
static bool needs_kernel_code(const BackwardScan *scan, const SideBandRecord *entry, u64 address)
{
    Unloading *unloading = intern(scan->unloadings, &address, sizeof address);
    SideBandRecord *end = g_steal_pointer(&unloading->record);
    if (!end || end->time > scan->watermark || entry->is_written ||
        unloading->samples_left != scan->samples_left)
        return true;
    return end->is_needed = false;
}

static bool needs_ksymbol(const BackwardScan *scan, SideBandRecord *entry, const Record *record)
{
    KsymbolRecord code;
    if (!record_decode_ksymbol(record, &code))
        return false;
    if (!(code.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
        return needs_kernel_code(scan, entry, code.start);
    *(Unloading *)intern(scan->unloadings, &code.start, sizeof code.start) =
        (Unloading){.record = entry, .samples_left = scan->samples_left};
    return true;
}

static bool is_needed(BackwardScan *scan, SideBandRecord *entry)
{
    const Record record = record_at(scan->bytes + entry->offset, false, 0);
    const bool is_recent = entry->time > scan->watermark;
    MmapRecord mmap;
    switch (record.type) {
    case PERF_RECORD_COMM:
        return needs_comm(scan, &record, is_recent);
    case PERF_RECORD_FORK:
        return needs_fork(scan, &record, is_recent);
    case PERF_RECORD_EXIT:
        return needs_exit(scan, entry, &record) || is_recent;
    case PERF_RECORD_NAMESPACES:
        return is_recent || needs_of(scan, (i32)load_u32(record_body(&record).at + 4, false))->fork;
    case PERF_RECORD_KSYMBOL:
        return needs_ksymbol(scan, entry, &record);
    case PERF_RECORD_MMAP2:
        return record_decode_mmap(&record, &mmap) &&
               (record_cpu_mode(&record) == PERF_RECORD_MISC_KERNEL
                    ? needs_kernel_code(scan, entry, mmap.start)
                    : needs_mapping(scan, &mmap, is_recent));
    default:
        return true;
    }
}

/* Both kinds of item start with their time. */
static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* A thread that is running at the watermark may have samples at any later time. */
static void add_running_threads(const BackwardScan *scan, const GArray *records, GArray *samples)
{
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL); /* from a tid to its pid */
    FOR_EACH(SideBandRecord, entry, records) {
        const Record record = record_at(scan->bytes + entry->offset, false, 0);
        TaskRecord task;
        CommRecord comm;
        u64 since;
        if (entry->time > scan->watermark)
            break;
        if (record_decode_gap(&record, &since))
            g_hash_table_remove_all(running); /* those that still run are described after it */
        else if (record.type == PERF_RECORD_COMM && record_decode_comm(&record, &comm))
            g_hash_table_insert(running, GINT_TO_POINTER(comm.tid), GINT_TO_POINTER(comm.pid));
        else if (record.type == PERF_RECORD_FORK && record_decode_task(&record, &task))
            g_hash_table_insert(running, GINT_TO_POINTER(task.tid), GINT_TO_POINTER(task.pid));
        else if (record.type == PERF_RECORD_EXIT && record_decode_task(&record, &task))
            g_hash_table_remove(running, GINT_TO_POINTER(task.tid));
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, running);
    for (void *tid, *pid; g_hash_table_iter_next(&each, &tid, &pid);)
        ARRAY_ADD(SampledThread, samples, .time = scan->watermark, .pid = GPOINTER_TO_INT(pid),
                  .tid = GPOINTER_TO_INT(tid));
}

/* A sample in a gap is resolved by the mappings that match on both sides, so it needs those after
 * the gap too. */
static void add_ends_of_gaps(const BackwardScan *scan, const GArray *records, GArray *samples)
{
    g_array_sort(samples, compare_times);
    const guint count = samples->len;
    guint next = 0;
    FOR_EACH(SideBandRecord, entry, records) {
        const Record record = record_at(scan->bytes + entry->offset, false, 0);
        u64 since;
        if (!record_decode_gap(&record, &since))
            continue;
        for (; next < count && g_array_index(samples, SampledThread, next).time < entry->time;
             next++) {
            const SampledThread sample = g_array_index(samples, SampledThread, next);
            if (sample.time >= since)
                ARRAY_ADD(SampledThread, samples, .time = entry->time, .pid = sample.pid,
                          .tid = sample.tid);
        }
    }
}

void needed_records_mark(GArray *records, u8 *bytes, GArray *samples, u64 watermark)
{
    g_autoptr(InternTable) threads = intern_table_new(sizeof(ThreadNeeds));
    g_autoptr(InternTable) ranges = intern_table_new(sizeof(u64));
    g_autoptr(InternTable) unloadings = intern_table_new(sizeof(Unloading));
    BackwardScan scan = {.bytes = bytes,
                         .watermark = watermark,
                         .threads = threads,
                         .ranges = ranges,
                         .unloadings = unloadings};
    array_sort_if_needed(records, compare_times);
    add_ends_of_gaps(&scan, records, samples);
    add_running_threads(&scan, records, samples);
    g_array_sort(samples, compare_times);
    scan.samples_left = samples->len;
    for (guint i = records->len; i--;) {
        SideBandRecord *entry = &g_array_index(records, SideBandRecord, i);
        for (; scan.samples_left; scan.samples_left--) {
            const SampledThread *sample =
                &g_array_index(samples, SampledThread, scan.samples_left - 1);
            if (sample->time < entry->time)
                break;
            require_all(&scan, sample->pid, sample->tid);
        }
        entry->is_needed = is_needed(&scan, entry);
    }
}

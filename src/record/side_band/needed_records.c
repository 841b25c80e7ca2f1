/* It goes back in time. A sample wants things of its thread, and the records that give them are
 * needed. A fork passes on to the parent what is still wanted of the child. */
#include "record/side_band/needed_records.h"

#include "base/intern.h"
#include "perfdata/abi.h"

/* Samples in the kernel's part of an exec still return to the program before. */
enum { PROGRAMS_OF_A_SAMPLE = 2 };

/* What is wanted of the holder of a thread id, at the time that has been reached. */
typedef struct {
    bool birth, name;
    SideRecord *exit; /* needed with any other, or the thread would seem to run for ever */
    /* On a main thread, for its process. */
    unsigned programs; /* how many execs back its mappings are wanted */
    u64 asked_at;      /* the last step at which they were */
} Wants;

typedef struct {
    SideRecord *record;
    guint samples_left;
} Unloading;

typedef struct {
    u8 *bytes;
    u64 settled, step;
    guint samples_left;
    InternTable *threads;    /* from a tid to its Wants */
    InternTable *ranges;     /* from a mapping's place to its process's `asked_at` by then */
    InternTable *unloadings; /* from an address in the kernel to an Unloading */
} Walk;

bool needed_records_knows(const Record *record)
{
    u64 since;
    return record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM ||
           record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
           record->type == PERF_RECORD_NAMESPACES || record->type == PERF_RECORD_KSYMBOL ||
           record_decode_gap(record, &since);
}

static Wants *wants_of(const Walk *walk, i32 tid)
{
    return intern(walk->threads, &tid, sizeof tid);
}

/* A reader finds a thread's process by its id, which an earlier thread may have had. */
static Wants *want_birth(const Walk *walk, i32 tid)
{
    Wants *wants = wants_of(walk, tid);
    wants->birth = true;
    if (wants->exit)
        wants->exit->is_needed = true;
    return wants;
}

static void want_mappings(Walk *walk, i32 pid, unsigned programs)
{
    Wants *process = want_birth(walk, pid);
    process->programs = MAX(process->programs, programs);
    process->asked_at = ++walk->step;
}

static void want_all(Walk *walk, i32 pid, i32 tid)
{
    want_birth(walk, tid)->name = true;
    want_mappings(walk, pid, PROGRAMS_OF_A_SAMPLE);
}

static bool needs_comm(Walk *walk, const Record *record, bool is_recent)
{
    CommRecord comm;
    if (!record_decode_comm(record, &comm))
        return false;
    Wants *process = wants_of(walk, comm.pid);
    const bool is_wanted_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC && process->programs;
    process->programs -= is_wanted_exec;
    if (!is_recent && !is_wanted_exec && !wants_of(walk, comm.tid)->name)
        return false;
    want_birth(walk, comm.tid)->name = false;
    return true;
}

static bool needs_mapping(Walk *walk, const MmapRecord *mmap, bool is_recent)
{
    const Wants *process = wants_of(walk, mmap->pid);
    if (!is_recent && !process->programs)
        return false;
    const u64 place[] = {(u64)mmap->pid, mmap->start, mmap->size};
    u64 *asked_at = intern(walk->ranges, place, sizeof place);
    /* It was covered before anything asked. */
    if (!is_recent && *asked_at == process->asked_at)
        return false;
    *asked_at = process->asked_at;
    want_birth(walk, mmap->tid);
    return true;
}

static bool needs_fork(Walk *walk, const Record *record, bool is_recent)
{
    TaskRecord task;
    if (!record_decode_task(record, &task))
        return false;
    if (is_recent)
        want_all(walk, task.pid, task.tid);
    const bool is_needed = wants_of(walk, task.tid)->birth;
    const Wants child = *wants_of(walk, task.tid);
    *wants_of(walk, task.tid) = (Wants){0};
    if (child.name)
        want_birth(walk, task.parent_tid)->name = true;
    if (is_needed && task.pid != task.tid) {
        want_birth(walk, task.pid);
    } else if (child.programs && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
        want_birth(walk, task.parent_tid);
        want_mappings(walk, task.parent_pid, child.programs);
    } else {
        record_set_misc(record, record->misc | PERF_RECORD_MISC_FORK_EXEC);
    }
    return is_needed;
}

static bool needs_exit(const Walk *walk, SideRecord *side, const Record *record)
{
    TaskRecord task;
    if (!record_decode_task(record, &task))
        return false;
    Wants *wants = wants_of(walk, task.tid);
    wants->exit = side;
    return wants->birth;
}

/* Code that came and went between two samples is not needed. */
static bool needs_kernel_code(const Walk *walk, const SideRecord *side, u64 address)
{
    Unloading *unloading = intern(walk->unloadings, &address, sizeof address);
    SideRecord *end = g_steal_pointer(&unloading->record);
    if (!end || end->time > walk->settled || side->is_written ||
        unloading->samples_left != walk->samples_left)
        return true;
    return end->is_needed = false;
}

static bool needs_ksymbol(const Walk *walk, SideRecord *side, const Record *record)
{
    KsymbolRecord code;
    if (!record_decode_ksymbol(record, &code))
        return false;
    if (!(code.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
        return needs_kernel_code(walk, side, code.start);
    *(Unloading *)intern(walk->unloadings, &code.start, sizeof code.start) =
        (Unloading){side, walk->samples_left};
    return true;
}

static bool is_needed(Walk *walk, SideRecord *side)
{
    const Record record = record_at(walk->bytes + side->offset, false, 0);
    const bool is_recent = side->time > walk->settled;
    MmapRecord mmap;
    switch (record.type) {
    case PERF_RECORD_COMM:
        return needs_comm(walk, &record, is_recent);
    case PERF_RECORD_FORK:
        return needs_fork(walk, &record, is_recent);
    case PERF_RECORD_EXIT:
        return needs_exit(walk, side, &record) || is_recent;
    case PERF_RECORD_NAMESPACES:
        return is_recent ||
               wants_of(walk, (i32)load_u32(record_body(&record).at + 4, false))->birth;
    case PERF_RECORD_KSYMBOL:
        return needs_ksymbol(walk, side, &record);
    case PERF_RECORD_MMAP2:
        return record_decode_mmap(&record, &mmap) &&
               (record_cpu_mode(&record) == PERF_RECORD_MISC_KERNEL
                    ? needs_kernel_code(walk, side, mmap.start)
                    : needs_mapping(walk, &mmap, is_recent));
    default:
        return true;
    }
}

/* Both kinds of item start with their time. */
static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* A thread that is running at `settled` may have samples at any later time. */
static void add_running_threads(const Walk *walk, const GArray *records, GArray *samples)
{
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL); /* from a tid to its pid */
    FOR_EACH(SideRecord, side, records) {
        const Record record = record_at(walk->bytes + side->offset, false, 0);
        TaskRecord task;
        CommRecord comm;
        u64 since;
        if (side->time > walk->settled)
            break;
        if (record_decode_gap(&record, &since))
            g_hash_table_remove_all(running); /* those that are left are described after it */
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
        g_array_append_vals(
            samples, (&(ThreadMoment){walk->settled, GPOINTER_TO_INT(pid), GPOINTER_TO_INT(tid)}),
            1);
}

/* A sample in a gap is named by what is the same on both sides of it. */
static void add_ends_of_gaps(const Walk *walk, const GArray *records, GArray *samples)
{
    g_array_sort(samples, compare_times);
    const guint count = samples->len;
    guint next = 0;
    FOR_EACH(SideRecord, side, records) {
        const Record record = record_at(walk->bytes + side->offset, false, 0);
        u64 since;
        if (!record_decode_gap(&record, &since))
            continue;
        for (; next < count && g_array_index(samples, ThreadMoment, next).time < side->time;
             next++) {
            const ThreadMoment sample = g_array_index(samples, ThreadMoment, next);
            if (sample.time >= since)
                g_array_append_vals(samples, (&(ThreadMoment){side->time, sample.pid, sample.tid}),
                                    1);
        }
    }
}

void needed_records_mark(GArray *records, u8 *bytes, GArray *samples, u64 settled)
{
    g_autoptr(InternTable) threads = intern_table_new(sizeof(Wants));
    g_autoptr(InternTable) ranges = intern_table_new(sizeof(u64));
    g_autoptr(InternTable) unloadings = intern_table_new(sizeof(Unloading));
    Walk walk = {bytes, settled, .threads = threads, ranges, unloadings};
    array_sort_if_needed(records, compare_times);
    add_ends_of_gaps(&walk, records, samples);
    add_running_threads(&walk, records, samples);
    g_array_sort(samples, compare_times);
    walk.samples_left = samples->len;
    for (guint i = records->len; i--;) {
        SideRecord *side = &g_array_index(records, SideRecord, i);
        for (; walk.samples_left; walk.samples_left--) {
            const ThreadMoment *sample =
                &g_array_index(samples, ThreadMoment, walk.samples_left - 1);
            if (sample->time < side->time)
                break;
            want_all(&walk, sample->pid, sample->tid);
        }
        side->is_needed = is_needed(&walk, side);
    }
}

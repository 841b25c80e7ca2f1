/*
 * Switch records tell both ends of a thread's time on a CPU as they happen. A recording of waits
 * has none, and a wait's sample comes only at its end, so the waits' starts are read in advance.
 *
 * This keeps a set and not a count, so that a missing or repeated record does no lasting harm.
 */
#include "engine/parallelism.h"

#include "base/error.h"
#include "base/sort.h"

typedef struct {
    u64 time;
    i32 tid;
} WaitStart;

struct RunningThreads {
    GHashTable *pids; /* of the running threads, by slot_of */
    bool is_by_cpu;
    GArray *wait_starts; /* in time order; NULL if switch records are followed */
    guint next_start;
};

static bool has_switch_records(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->attr.flags & ATTR_CONTEXT_SWITCH && !event_wait_kind(event))
            return true;
    return false;
}

/* perf's --off-cpu has only sleeps, and sums those that have the same stack. */
static bool has_every_wait(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (event_wait_kind(event) == WAIT_FOR_CPU)
            return true;
    return false;
}

static bool all_events_record(const Header *header, u64 sample_type)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (!(event->attr.sample_type & sample_type))
            return false;
    return true;
}

/* NULL if nothing is lacking. */
static const char *what_is_lacking(const Session *session)
{
    const Header *header = session->header;
    if (!session->reader)
        return "a recording (use perch record --latency, and then perch report)";
    if (!has_switch_records(header) && !has_every_wait(header))
        return "a recording that tells when its threads ran (record with --latency or --off-cpu)";
    if (!header_is_timed(header) || !all_events_record(header, PERF_SAMPLE_TID))
        return "the time and the thread of every record (record without --no-timestamp)";
    if (!has_switch_records(header) && !reader_can_rewind(session->reader))
        return "to read the waits twice, which the pipe format does not allow (record with "
               "--latency too, or with -o FILE)";
    return NULL;
}

bool parallelism_check(const Session *session, GError **error)
{
    const char *lacking = what_is_lacking(session);
    return !lacking || fail(error, ERROR_UNSUPPORTED, "latency and parallelism need %s", lacking);
}

static GArray *read_wait_starts(Reader *reader)
{
    GArray *starts = ARRAY_OF(WaitStart);
    Sample sample;
    for (FramedRecord next; reader_next(reader, &next);) {
        const Record *record = &next.record;
        const Event *event = event_of_record(reader_header(reader), record);
        if (record->type == PERF_RECORD_SAMPLE && event && event_wait_kind(event) &&
            sample_decode(record, event, &sample))
            ARRAY_ADD(WaitStart, starts, .time = time_between(sample.period, sample.time),
                      .tid = sample.tid);
    }
    reader_rewind(reader);
    ARRAY_SORT_BY(WaitStart, time, starts);
    return starts;
}

RunningThreads *running_threads_new(const Session *session)
{
    const bool has_switches = has_switch_records(session->header);
    RunningThreads *threads = g_new(RunningThreads, 1);
    *threads = (RunningThreads){
        .pids = g_hash_table_new(NULL, NULL),
        /* A wait names the CPU that its thread left, and not the one that it came back on. */
        .is_by_cpu = has_switches && all_events_record(session->header, PERF_SAMPLE_CPU),
        .wait_starts = has_switches ? NULL : read_wait_starts(session->reader)};
    return threads;
}

void running_threads_free(RunningThreads *threads)
{
    g_hash_table_unref(threads->pids);
    g_clear_pointer(&threads->wait_starts, g_array_unref);
    g_free(threads);
}

/* The CPU is better where it is known: a thread that has been reaped switches out with no id. */
static void *slot_of(const RunningThreads *threads, const Sample *sample)
{
    return GINT_TO_POINTER(threads->is_by_cpu ? sample->cpu : sample->tid);
}

static bool is_idle_task(const Sample *sample)
{
    return sample->tid == 0;
}

static void set_running(const RunningThreads *threads, const Sample *sample, bool is_running)
{
    if (is_running && !is_idle_task(sample))
        g_hash_table_insert(threads->pids, slot_of(threads, sample), GINT_TO_POINTER(sample->pid));
    else
        g_hash_table_remove(threads->pids, slot_of(threads, sample));
}

static void start_waits_before(RunningThreads *threads, u64 time)
{
    const GArray *starts = threads->wait_starts;
    for (; starts && threads->next_start < starts->len; threads->next_start++) {
        const WaitStart *start = &g_array_index(starts, WaitStart, threads->next_start);
        if (start->time >= time)
            break;
        g_hash_table_remove(threads->pids, GINT_TO_POINTER(start->tid));
    }
}

/* A sample shows a thread that was running before the recording began, or since a loss. But one in
 * the kernel may be of a thread that will never be seen to stop: a kernel thread, which has no
 * waits, or one that is past its exit record. */
static u32 follow_sample(const RunningThreads *threads, const Event *event, const Sample *sample)
{
    if (event_wait_kind(event)) {
        if (threads->wait_starts)
            set_running(threads, sample, true);
        return 0;
    }
    if (threads->is_by_cpu ||
        (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
        set_running(threads, sample, true);
    return is_idle_task(sample)
               ? 0
               : g_hash_table_size(threads->pids) +
                     !g_hash_table_contains(threads->pids, slot_of(threads, sample));
}

static gboolean is_of_process(G_GNUC_UNUSED void *slot, void *pid, void *wanted)
{
    return pid == wanted;
}

static void follow_other(const RunningThreads *threads, const Record *record, const Sample *trailer)
{
    LostRecord lost;
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        set_running(threads, trailer, !(record->misc & PERF_RECORD_MISC_SWITCH_OUT));
    } else if (record->type == PERF_RECORD_EXIT) {
        set_running(threads, trailer, false);
    } else if (record_is_exec(record)) {
        /* The thread is now its process's only one, and has taken the main thread's id. */
        g_hash_table_foreach_remove(threads->pids, is_of_process, GINT_TO_POINTER(trailer->pid));
        set_running(threads, trailer, true);
    } else if (record->type == PERF_RECORD_LOST && record_decode_lost(record, &lost) &&
               lost.count) {
        /* Any thread may have stopped unseen. Those that have not will soon be sampled. */
        g_hash_table_remove_all(threads->pids);
    }
}

void running_threads_follow(RunningThreads *threads, TimedRecord *timed)
{
    const Record *record = &timed->record;
    Sample sample;
    if (!timed->event || record->type >= RECORD_ATTR)
        return;
    start_waits_before(threads, timed->moment);
    if (record->type != PERF_RECORD_SAMPLE) {
        sample_decode_trailer(record, timed->event, &sample);
        follow_other(threads, record, &sample);
    } else if (sample_decode(record, timed->event, &sample)) {
        const u32 count = follow_sample(threads, timed->event, &sample);
        timed->parallelism = (u16)MIN(count, G_MAXUINT16);
    }
}

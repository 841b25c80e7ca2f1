#include "profile/collect/round_counter.h"

#include "engine/sample_completion.h"

/* One for each thread of the pool. */
typedef struct {
    Worker worker;
    SampleRate rate;
    u64 earliest; /* its oldest sample's time */
} PartCounter;

struct RoundCounter {
    const Session *session;
    const LiveProcesses *processes;
    TallyTable *tallies;
    GPtrArray *counters;        /* a PartCounter for each worker of the pool */
    SampleCompleter *completer; /* NULL unless samples depend on earlier ones */
    const RecordBatch *batch;
    GArray *positions; /* u64: where each part of the batch starts, among all records */
    u64 position;
    PoolJob job;
};

RoundCounter *round_counter_new(Session *session, const LiveProcesses *processes,
                                TallyTable *tallies)
{
    RoundCounter *round = g_new(RoundCounter, 1);
    *round = (RoundCounter){
        .session = session,
        .processes = processes,
        .tallies = tallies,
        .counters = POINTERS_FREED_BY(free),
        .completer = sample_completion_is_needed(session) ? sample_completer_new(session) : NULL,
        .positions = ARRAY_OF(u64),
    };
    while (round->counters->len < pool_size(processes->pool)) {
        PartCounter *counter = worker_memory_new(sizeof *counter);
        counter->worker.session = session;
        counter->worker.number = round->counters->len;
        counter->earliest = UINT64_MAX;
        g_ptr_array_add(round->counters, counter);
    }
    return round;
}

void round_counter_free(RoundCounter *round)
{
    g_ptr_array_unref(round->counters);
    g_clear_pointer(&round->completer, sample_completer_free);
    g_array_unref(round->positions);
    g_free(round);
}

static void count_sample(TallyTable *tallies, PartCounter *counter, const TimedRecord *current)
{
    const Record *record = &current->record;
    if (record->type != PERF_RECORD_SAMPLE || !worker_take(&counter->worker, current))
        return;
    tally_table_add(tallies, &counter->worker);
    if (current->moment)
        counter->earliest = MIN(counter->earliest, current->moment);
    counter->rate.samples++;
    counter->rate.kernel_samples += record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL;
    counter->rate.exact_samples += (record->misc & PERF_RECORD_MISC_EXACT_IP) != 0;
}

/* Borrows LiveProcesses' stack reader, since LiveProcesses knows when its CFI cache is stale. */
static PartCounter *counter_of(const RoundCounter *round, unsigned worker)
{
    PartCounter *counter = round->counters->pdata[worker];
    counter->worker.stacks = *(const StackReader *)round->processes->stack_readers->pdata[worker];
    return counter;
}

typedef struct {
    const Header *header;
    Cursor rest;
    u64 position;
} PartCursor;

static PartCursor part_cursor(const RoundCounter *round, size_t index)
{
    const RecordPart *part = &g_array_index(round->batch->parts, RecordPart, index);
    return (PartCursor){.header = round->session->header,
                        .rest = cursor_over(bytes_in(part->records), false),
                        .position = g_array_index(round->positions, u64, index)};
}

static bool part_cursor_next(PartCursor *cursor, TimedRecord *timed)
{
    Record record;
    if (!record_next(&cursor->rest, &record))
        return false;
    const Event *event = event_of_record(cursor->header, &record);
    *timed = (TimedRecord){.record = record,
                           .event = event,
                           .moment = moment_of_record(&record, event, 0),
                           .position = cursor->position++};
    return true;
}

static void count_part(void *context, size_t index, unsigned worker)
{
    RoundCounter *round = context;
    PartCounter *counter = counter_of(round, worker);
    PartCursor part = part_cursor(round, index);
    for (TimedRecord timed; part_cursor_next(&part, &timed);)
        count_sample(round->tallies, counter, &timed);
}

static int compare_moments(const void *a, const void *b)
{
    return COMPARE(((const TimedRecord *)a)->moment, ((const TimedRecord *)b)->moment);
}

/* Takes the whole round on one thread. A paused view only follows it. */
static void count_in_order(RoundCounter *round, bool counts)
{
    g_autoptr(GArray) records = ARRAY_OF(TimedRecord);
    for (guint i = 0; i < round->batch->parts->len; i++) {
        PartCursor part = part_cursor(round, i);
        for (TimedRecord timed; part_cursor_next(&part, &timed);)
            g_array_append_val(records, timed);
    }
    g_array_sort(records, compare_moments);
    RecordRun completed = record_run_new();
    FOR_EACH(TimedRecord, timed, records)
        sample_completer_add(round->completer, timed, &completed);
    PartCounter *counter = counter_of(round, 0);
    if (counts)
        FOR_EACH(TimedRecord, timed, completed.records)
            count_sample(round->tallies, counter, timed);
    record_run_clear(&completed);
}

static void find_positions(RoundCounter *round)
{
    g_array_set_size(round->positions, 0);
    FOR_EACH(RecordPart, part, round->batch->parts) {
        g_array_append_val(round->positions, round->position);
        round->position += part->records->len;
    }
}

void round_counter_start(RoundCounter *round, const RecordBatch *batch, bool counts)
{
    round->batch = batch;
    find_positions(round);
    if (round->completer)
        count_in_order(round, counts);
    round->job = (PoolJob){.task = count_part,
                           .context = round,
                           .count = counts && !round->completer ? batch->parts->len : 0};
    pool_start(round->processes->pool, &round->job);
}

void round_counter_finish(RoundCounter *round)
{
    pool_finish(round->processes->pool, &round->job);
}

u64 round_counter_take(RoundCounter *round, SampleRate *rate)
{
    u64 earliest = UINT64_MAX;
    FOR_EACH_POINTER(PartCounter, counter, round->counters) {
        earliest = MIN(earliest, counter->earliest);
        rate->samples += counter->rate.samples;
        rate->kernel_samples += counter->rate.kernel_samples;
        rate->exact_samples += counter->rate.exact_samples;
        counter->rate = (SampleRate){0};
        counter->earliest = UINT64_MAX;
    }
    return earliest;
}

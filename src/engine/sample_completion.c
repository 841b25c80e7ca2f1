#include "engine/sample_completion.h"

#include "engine/lbr_stitch.h"

typedef struct {
    TimedRecord timed; /* points into `copy` */
    GBytes *copy;
} WaitingSample;

struct SampleCompleter {
    const Header *header;
    RecordStats *stats;
    EventSwitch event_switch;
    LbrStitcher *stitcher;    /* NULL unless it is asked for */
    InternTable *last_values; /* by counter id and thread */
    GHashTable *held; /* from a cookie to the GArray of WaitingSamples that need its chain */
};

RecordRun record_run_new(void)
{
    return (RecordRun){.records = g_array_new(false, false, sizeof(TimedRecord)),
                       .blocks = POINTERS_FREED_BY(g_bytes_unref)};
}

void record_run_empty(RecordRun *run)
{
    g_array_set_size(run->records, 0);
    g_ptr_array_set_size(run->blocks, 0);
}

void record_run_clear(RecordRun *run)
{
    g_array_unref(run->records);
    g_ptr_array_unref(run->blocks);
}

bool sample_completion_is_needed(const Session *session)
{
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (event->attr.sample_type & PERF_SAMPLE_READ || event->attr.flags & ATTR_DEFER_CALLCHAIN)
            return true;
    return event_switch_is_used(&session->options.event_switch) || session->options.stitches_lbr;
}

SampleCompleter *sample_completer_new(Session *session)
{
    const SessionOptions *options = &session->options;
    SampleCompleter *completer = g_new(SampleCompleter, 1);
    *completer = (SampleCompleter){
        .header = session->header,
        .stats = &session->stats,
        .event_switch = event_switch_start(&options->event_switch),
        .stitcher = options->stitches_lbr ? lbr_stitcher_new(session->header) : NULL,
        .last_values = intern_table_new(sizeof(u64)),
        .held = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                      (GDestroyNotify)g_array_unref)};
    return completer;
}

void sample_completer_free(SampleCompleter *completer)
{
    g_clear_pointer(&completer->stitcher, lbr_stitcher_free);
    intern_table_free(completer->last_values);
    g_hash_table_unref(completer->held);
    g_free(completer);
}

static void waiting_sample_clear(void *held)
{
    g_bytes_unref(((WaitingSample *)held)->copy);
}

static void add_or_hold(SampleCompleter *completer, const TimedRecord *timed, const Sample *sample,
                        RecordRun *run)
{
    if (!event_switch_admits(&completer->event_switch, timed->counted ?: timed->event))
        return;
    completer->stats->stitched_stacks += timed->user_chain.count > 0;
    Words chain = sample->chain;
    if (chain.count < 2 || words_at(chain, chain.count - 2) != CONTEXT_USER_DEFERRED) {
        g_array_append_vals(run->records, timed, 1);
        return;
    }
    u64 cookie = words_at(chain, chain.count - 1);
    GArray *waiting = g_hash_table_lookup(completer->held, &cookie);
    if (!waiting) {
        waiting = ARRAY_OF(WaitingSample);
        g_array_set_clear_func(waiting, waiting_sample_clear);
        g_hash_table_insert(completer->held, g_memdup2(&cookie, sizeof cookie), waiting);
    }
    WaitingSample held = {.timed = *timed,
                          .copy = g_bytes_new(timed->record.bytes, timed->record.size)};
    held.timed.record.bytes = bytes_view(held.copy).data;
    g_array_append_val(waiting, held);
}

static void release(const GArray *waiting, Words user_chain, RecordRun *run)
{
    FOR_EACH(WaitingSample, held, waiting) {
        held->timed.user_chain = user_chain;
        g_array_append_val(run->records, held->timed);
        g_ptr_array_add(run->blocks, g_bytes_ref(held->copy));
    }
}

static void add_counters(SampleCompleter *completer, const TimedRecord *timed, const Sample *sample,
                         RecordRun *run)
{
    const Event *event = timed->event;
    for (u32 i = 0; i < sample_counter_count(sample, event); i++) {
        CounterValue counter = sample_counter(sample, event, i);
        /* An inherited counter starts afresh in each thread, under the same id. */
        const u64 key[] = {counter.id, event->attr.flags & ATTR_INHERIT ? (u64)sample->tid : 0};
        u64 *last = intern(completer->last_values, key, sizeof key);
        TimedRecord member = *timed;
        member.counted = header_event_by_id(completer->header, counter.id);
        member.period = counter.value - (counter.value >= *last ? *last : 0);
        *last = counter.value;
        if (!member.counted)
            record_stats_add_malformed(completer->stats, &timed->record);
        if (!member.counted || !member.period)
            continue;
        /* The scan has counted the record for its leader. */
        record_stats_of(completer->stats, member.counted)->samples += member.counted != event;
        add_or_hold(completer, &member, sample, run);
    }
}

static void add_sample(SampleCompleter *completer, TimedRecord timed, const Sample *sample,
                       RecordRun *run)
{
    const Attr *attr = &timed.event->attr;
    GBytes *older =
        completer->stitcher ? lbr_stitcher_follow(completer->stitcher, attr, sample) : NULL;
    if (older) {
        const Bytes calls = bytes_view(older);
        timed.user_chain = (Words){.data = calls.data, .count = (u32)(calls.size / sizeof(u64))};
        g_ptr_array_add(run->blocks, older);
    }
    const bool has_counters = sample->counters.count && attr->read_format & PERF_FORMAT_ID;
    (has_counters ? add_counters : add_or_hold)(completer, &timed, sample, run);
}

void sample_completer_add(SampleCompleter *completer, const TimedRecord *timed, RecordRun *run)
{
    const Record *record = &timed->record;
    Sample sample;
    DeferredRecord deferred;
    if (record->type == PERF_RECORD_SAMPLE && timed->event &&
        sample_decode(record, timed->event, &sample)) {
        add_sample(completer, *timed, &sample, run);
        return;
    }
    if (completer->stitcher && (record->type == PERF_RECORD_EXIT || record_is_exec(record)))
        lbr_stitcher_forget(completer->stitcher, record_thread(record, timed->event).tid);
    if (record->type == RECORD_CALLCHAIN_DEFERRED && record_decode_deferred(record, &deferred)) {
        const GArray *waiting = g_hash_table_lookup(completer->held, &deferred.cookie);
        if (waiting)
            release(waiting, deferred.chain, run);
        g_hash_table_remove(completer->held, &deferred.cookie);
    }
    g_array_append_vals(run->records, timed, 1);
}

static int compare_first_positions(const void *a, const void *b)
{
    return COMPARE(g_array_index((GArray *)a, WaitingSample, 0).timed.position,
                   g_array_index((GArray *)b, WaitingSample, 0).timed.position);
}

void sample_completer_finish(SampleCompleter *completer, RecordRun *run)
{
    g_autoptr(GList) left =
        g_list_sort(g_hash_table_get_values(completer->held), compare_first_positions);
    for (GList *link = left; link; link = link->next)
        release(link->data, (Words){0}, run);
    g_hash_table_remove_all(completer->held);
}

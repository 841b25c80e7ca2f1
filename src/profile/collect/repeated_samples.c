#include "profile/collect/repeated_samples.h"

#include "profile/collect/sample_count.h"

/* Look-ups wait for memory, so this many are started before the first is needed. */
enum { SAMPLES_AT_ONCE = 32 };

/* Where many processes have the same stacks at different addresses, remembering bytes does not pay.
 * A miss adds to a debt, and other samples pay it off: a hit as much, and any other a little. */
enum { DEBT_OF_MISS = 64, MOST_DEBT = DEBT_OF_MISS << 14 };

/* These differ in nearly every sample. */
#define UNREPEATED_FIELDS                                                \
    (PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | \
     PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_AUX)
/* What a fingerprint settles. It leaves out the time, the period, the address and the ids. */
#define SETTLED_NEEDS                                                                         \
    (NEEDS_COMM | NEEDS_PID | NEEDS_TID | NEEDS_CPU | NEEDS_WEIGHT | NEEDS_RAW | NEEDS_LIFE | \
     NEEDS_SLEEP | NEEDS_PARENT)

/* Which bytes of an event's samples decide their tallies. */
typedef struct {
    const Event *event;
    const Filter *filter;
    bool is_usable;
    bool has_more_words; /* the masked ones, or the size */
    SampleLayout at;
    bool has_life;
    u32 pid_mask, tid_mask, cpu_mask;
    size_t most_bytes; /* of those after the leading fields */
} SampleKey;

typedef struct {
    TimedRecord timed;
    Fingerprint fingerprint;
    u64 time, period;
} KeyedSample;

static SampleKey sample_key_of(const ProfileQuery *query, const Event *event)
{
    const Attr *attr = &event->attr;
    const Filter *filter = query->filter;
    const SampleLayout at = sample_layout(attr->sample_type);
    const bool has_only_chain = (attr->sample_type & ~LEADING_FIELDS) == PERF_SAMPLE_CALLCHAIN;
    SampleKey key = {
        .event = event,
        .filter = filter,
        .is_usable = at.ip && at.thread && !(attr->sample_type & UNREPEATED_FIELDS) &&
                     !(attr->flags & ATTR_DEFER_CALLCHAIN) && !(query->needs & ~SETTLED_NEEDS) &&
                     !filter->conditions &&
                     !((filter->times || query->needs & NEEDS_SLEEP) && event_wait_kind(event)),
        .at = at,
        .pid_mask = query->needs & NEEDS_PID ? G_MAXUINT32 : 0,
        .tid_mask = query->needs & (NEEDS_TID | NEEDS_LIFE) ? G_MAXUINT32 : 0,
        .has_life = query->needs & NEEDS_LIFE,
        .cpu_mask = at.cpu && (query->needs & NEEDS_CPU || filter->cpus) ? G_MAXUINT32 : 0,
        /* Even an unwanted chain's length decides whether the sample is well formed. */
        .most_bytes = has_only_chain && !query->with_stacks ? sizeof(u64) : RECORD_MAX_SIZE};
    key.has_more_words =
        key.pid_mask || key.tid_mask || key.cpu_mask || key.most_bytes < RECORD_MAX_SIZE;
    return key;
}

/* False if the sample has to be decoded. Even one that is left out may be malformed. */
ALWAYS_INLINE bool take_fingerprint(const SampleKey *key, Worker *worker, KeyedSample *sample)
{
    const Record *record = &sample->timed.record;
    const SampleLayout at = key->at;
    const u8 *bytes = record->bytes;
    const bool swap = record->swap;
    if (!key->is_usable || record->size < at.rest)
        return false;
    sample->time = at.time ? load_u64(bytes + at.time, swap) : 0;
    if (key->filter->times && !filter_admits_time(key->filter, sample->time))
        return false;
    const u32 pid = load_u32(bytes + at.thread, swap), tid = load_u32(bytes + at.thread + 4, swap);
    stack_reader_enter(&worker->stacks, (i32)pid, (i32)tid, sample->timed.moment);
    const AddressSpace *process = worker->stacks.locator.process;
    const u64 version = locator_version(&worker->stacks.locator);
    const char *comm = worker_counted_comm(worker);
    if (!version || !comm || (process && process->dump))
        return false;
    Fingerprint fingerprint =
        fingerprint_of_words(load_u64(bytes + at.ip, swap), (uintptr_t)comm, (uintptr_t)process,
                             version << 32 | key->event->index << 16 | record->misc);
    if (G_UNLIKELY(key->has_more_words)) {
        const ThreadLife *life = key->has_life ? worker->stacks.thread.life : NULL;
        const u32 words[] = {pid & key->pid_mask,
                             tid & key->tid_mask,
                             (u32)(uintptr_t)life,
                             life ? (u32)(uintptr_t)thread_execution_at(life, sample->timed.moment)
                                  : 0,
                             load_u32(bytes + at.cpu, swap) & key->cpu_mask,
                             record->size};
        fingerprint = fingerprint_add(fingerprint, words, sizeof words);
    }
    sample->fingerprint = fingerprint_add(fingerprint, bytes + at.rest,
                                          MIN((size_t)record->size - at.rest, key->most_bytes));
    sample->period = at.period ? load_u64(bytes + at.period, swap) : key->event->attr.period;
    return true;
}

/* NULL if the sample is left out. */
static RecentTally *count_first_time(TallyWriter *writer, Worker *worker, const KeyedSample *sample)
{
    writer->debt += DEBT_OF_MISS;
    return worker_take(worker, &sample->timed) &&
                   filter_admits(writer->shared->query->filter, &worker->sample)
               ? tally_writer_remember(writer, worker, sample->fingerprint)
               : NULL;
}

static void count_keyed(TallyWriter *writer, Worker *worker, const KeyedSample *samples,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        intern_prefetch_value(writer->recent, samples[i].fingerprint.low64);
    for (const KeyedSample *sample = samples; sample < samples + count; sample++) {
        RecentTally *recent = tally_writer_recent(writer, &sample->fingerprint);
        if (G_LIKELY(recent))
            writer->debt -= MIN(writer->debt, DEBT_OF_MISS);
        else if (!(recent = count_first_time(writer, worker, sample)))
            continue;
        tally_writer_add_sample(writer, recent, sample->period, sample->time,
                                sample->timed.position);
    }
}

void tally_writer_count_batch(TallyWriter *writer, Worker *worker, Batch batch)
{
    const ProfileQuery *query = writer->shared->query;
    const Header *header = worker->session->header;
    KeyedSample samples[SAMPLES_AT_ONCE], *next = samples;
    SampleKey key = {0};
    while (batch_take(&batch, header, true, &next->timed)) {
        if (!next->timed.event)
            continue;
        if (G_UNLIKELY(next->timed.event != key.event))
            key = sample_key_of(query, next->timed.event);
        if (G_UNLIKELY(writer->debt >= MOST_DEBT || !take_fingerprint(&key, worker, next))) {
            writer->debt -= writer->debt > 0;
            batch_prefetch(&batch, next->timed.record.size);
            if (worker_take(worker, &next->timed))
                tally_writer_count(writer, worker);
        } else {
            intern_prefetch_slot(writer->recent, next->fingerprint.low64);
            if (++next == samples + SAMPLES_AT_ONCE)
                count_keyed(writer, worker, next = samples, SAMPLES_AT_ONCE);
        }
    }
    count_keyed(writer, worker, samples, (size_t)(next - samples));
}

#include "profile/collect/tally_table.h"

#include "fields/time_ranges.h"

/* How many pieces the key `time` may cut one wait into: a day, at the usual quantum. */
enum { MOST_PIECES = 1 << 20 };

void tally_table_init(TallyTable *table, const ProfileQuery *query)
{
    const Needs plain = query->needs & -(Needs)NEEDS_FIRST_PLAIN_KEY;
    const size_t count = (size_t)__builtin_popcountll(plain);
    SampleContext *key = g_malloc(sizeof(SampleContext) + count * sizeof(KeyValue) +
                                  (1 + STACK_CAPACITY) * sizeof(Frame) + RECORD_MAX_SIZE);
    key->value_count = 0;
    *table = (TallyTable){
        .query = query,
        .tallies = intern_table_new(sizeof(Tally)),
        .hits = query->with_hits ? g_array_new(false, false, sizeof(Hit)) : NULL,
        .key = key,
        .frames = (Frame *)&key->values[count],
        .plain_keys = g_new(const Field *, count),
    };
    for (const Field *field = field_registry; key->value_count < count; field++) {
        const Needs bit = field_as_key(field).needs & plain;
        if (bit) {
            table->plain_keys[key->value_count] = field;
            key->values[key->value_count++].key = bit;
        }
    }
}

void tally_table_clear(TallyTable *table)
{
    g_clear_pointer(&table->tallies, intern_table_free);
    g_clear_pointer(&table->hits, g_array_unref);
    g_clear_pointer(&table->key, g_free);
    g_clear_pointer(&table->plain_keys, g_free);
}

static inline Tally *tally_add(Tally *tally, const Tally *more)
{
    tally->first = tally->samples ? MIN(tally->first, more->first) : more->first;
    tally->samples += more->samples;
    tally->period += more->period;
    tally->squares += more->squares;
    return tally;
}

/* Member by member, in place: copying a struct just built stalls the processor for a tenth of the
 * run. */
static inline void set_context(const TallyTable *table, const Worker *worker)
{
    const ProfileQuery *query = table->query;
    SampleContext *context = table->key;
    const Sample *sample = &worker->sample;
    const Needs needs = query->needs;
    /* Samples from before a thread was named belong with its others. */
    const char *comm = worker->stacks.thread.comm ?: worker->stacks.thread.first_comm;
    context->comm = needs & NEEDS_COMM ? comm : NULL;
    context->time = needs & NEEDS_TIME ? sample->time - sample->time % query->time_quantum : 0;
    context->weight = needs & NEEDS_WEIGHT ? sample->weight : 0;
    context->event = (u16)worker->event->index;
    context->cut = 0;
    context->wakeup = (sample->misc & MISC_WAKEUP_MASK) >> MISC_WAKEUP_SHIFT;
    context->pid = needs & NEEDS_PID ? sample->pid : 0;
    context->tid = needs & NEEDS_TID || (needs & NEEDS_COMM && !comm) ? sample->tid : 0;
    context->cpu = needs & NEEDS_CPU ? sample->cpu : 0;
    context->raw_size = needs & NEEDS_RAW ? (u16)sample->raw.size : 0;
    context->branch_cycles = context->branch_flags = 0;
    for (u16 i = 0; G_UNLIKELY(i < context->value_count); i++)
        context->values[i].value = field_read(table->plain_keys[i], sample);
}

static inline Tally *count(TallyTable *table, size_t frames, Bytes raw, const Tally *weight)
{
    const SampleContext *key = table->key;
    u8 *end = (u8 *)&table->frames[frames];
    if (key->raw_size)
        memcpy(end, raw.data, key->raw_size);
    const size_t size = (size_t)(end - (const u8 *)key) + key->raw_size;
    return tally_add(intern(table->tallies, key, size), weight);
}

static void count_branches(TallyTable *table, Worker *worker)
{
    SampleContext *key = table->key;
    for (u32 i = 0; i < sample_branch_count(&worker->sample); i++) {
        Branch branch = sample_branch(&worker->sample, i);
        key->branch_cycles = branch.cycles;
        key->branch_flags = (branch.mispredicted ? BRANCH_MISPREDICTED : 0) |
                            (branch.predicted ? BRANCH_PREDICTED : 0) |
                            (branch.in_transaction ? BRANCH_IN_TRANSACTION : 0) |
                            (branch.aborted ? BRANCH_ABORTED : 0);
        table->frames[0] = stack_reader_frame_anywhere(&worker->stacks, branch.from);
        table->frames[1] = stack_reader_frame_anywhere(&worker->stacks, branch.to);
        count(table, 2, worker->sample.raw,
              &(Tally){
                  .samples = 1, .period = 1, .first = worker->current->position + i, .squares = 1});
    }
}

static inline void count_sample(TallyTable *table, Worker *worker)
{
    const ProfileQuery *query = table->query;
    const Sample *sample = &worker->sample;
    SampleContext *key = table->key;
    set_context(table, worker);
    if (query->needs & NEEDS_BRANCH) {
        count_branches(table, worker);
        return;
    }
    Access access;
    Bytes raw = sample->raw;
    u64 period = sample->period;
    if (G_LIKELY(!(query->needs & NEEDS_ACCESS))) {
        table->frames[0] = worker_sample_frame(worker);
    } else {
        table->frames[0] = worker_access(worker, &access);
        if (!access_is_wanted(&access, worker->event, query->operations)) {
            if (query->is_of_accesses)
                return;
            access = (Access){.certainty = ADDRESS_NONE};
        }
        raw = bytes_of(&access, key->raw_size = sizeof access);
        if (query->weighs_latency && access.certainty == ADDRESS_MEASURED)
            period = MAX(sample->weight, 1);
    }
    Stack stack = {0};
    if (query->with_stacks && attr_has_stacks(&worker->current->event->attr))
        stack = worker_stack(worker, &table->frames[1], NULL);
    key->cut = (u8)stack.cut;
    const Tally *tally = count(table, 1 + stack.depth, raw,
                               &(Tally){.samples = 1,
                                        .period = period,
                                        .first = worker->current->position,
                                        .squares = (double)period * (double)period});
    if (table->hits)
        ARRAY_ADD(Hit, table->hits, .time = sample->time, .period = period, .tally = tally);
}

/* Counts the part of a wait from `start` to `end`, as one sample for each time quantum that it
 * covers. A piece has the time of its last nanosecond, which puts it in the right quantum. */
static void count_wait_part(TallyTable *table, Worker *worker, u64 start, u64 end)
{
    const ProfileQuery *query = table->query;
    const u64 quantum = query->needs & NEEDS_TIME ? query->time_quantum : UINT64_MAX;
    for (u32 pieces = 1; start < end; pieces++) {
        const u64 room = pieces < MOST_PIECES ? quantum - start % quantum : UINT64_MAX;
        worker->sample.period = MIN(end - start, room);
        start += worker->sample.period;
        worker->sample.time = start - (query->needs & NEEDS_TIME && start % quantum == 0);
        count_sample(table, worker);
    }
}

/* A wait counts where it lasted, and not just where it ended. */
static void count_wait(TallyTable *table, Worker *worker)
{
    const Filter *filter = table->query->filter;
    const u64 end = worker->sample.time, start = time_between(worker->sample.period, end);
    if (!filter->times) {
        count_wait_part(table, worker, start, end);
        return;
    }
    FOR_EACH(TimeRange, range, filter->times)
        count_wait_part(table, worker, MAX(start, range->first), MIN(end, time_range_end(range)));
}

void tally_table_add(TallyTable *table, Worker *worker)
{
    const ProfileQuery *query = table->query;
    const Filter *filter = query->filter;
    if (G_UNLIKELY(filter->times || query->needs & NEEDS_TIME) && event_wait_kind(worker->event) &&
        worker->sample.period <= worker->sample.time) {
        if (filter_admits_at_some_time(filter, &worker->sample))
            count_wait(table, worker);
    } else if (filter_admits(filter, &worker->sample)) {
        count_sample(table, worker);
    }
}

void tally_table_merge(TallyTable *table, TallyTable *other)
{
    const GPtrArray *tallies = intern_values(other->tallies);
    g_autofree const Tally **merged = g_new(const Tally *, tallies->len);
    u32 number = 0;
    FOR_EACH_POINTER(Tally, tally, tallies) {
        const Bytes key = intern_key(other->tallies, tally);
        tally->number = number++;
        merged[tally->number] = tally_add(intern(table->tallies, key.data, key.size), tally);
    }
    if (other->hits) {
        FOR_EACH(Hit, hit, other->hits)
            hit->tally = merged[hit->tally->number];
        g_array_append_vals(table->hits, other->hits->data, other->hits->len);
    }
    tally_table_clear(other);
}

void tally_table_add_like(TallyTable *table, const Tally *like, const SampleContext *context,
                          const Tally *weight)
{
    *table->key = *context;
    memcpy(table->key->values, like->context->values, context->value_count * sizeof(KeyValue));
    memcpy(table->frames, like->frames, like->frame_count * sizeof(Frame));
    count(table, like->frame_count, like->raw, weight);
}

static int compare_first_seen(const void *left, const void *right)
{
    const Tally *a = *(Tally *const *)left, *b = *(Tally *const *)right;
    return COMPARE(a->first, b->first) ?: COMPARE(a->context->event, b->context->event);
}

Profile *tally_table_take_profile(TallyTable *table, const Session *session)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){.session = session,
                         .tallies = intern_values(table->tallies),
                         .places = ARRAY_OF(Place),
                         .hits = g_steal_pointer(&table->hits),
                         .table = table->tallies};
    table->tallies = intern_table_new(sizeof(Tally));
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Bytes bytes = intern_key(profile->table, tally);
        const SampleContext *key = (const SampleContext *)bytes.data;
        const size_t raw_at = bytes.size - key->raw_size;
        tally->context = key;
        tally->cut = key->cut;
        tally->frames = (const Frame *)&key->values[key->value_count];
        tally->frame_count = (u32)((raw_at - sample_context_size(key)) / sizeof(Frame));
        tally->raw = bytes_slice(bytes, raw_at, key->raw_size);
    }
    g_ptr_array_sort(profile->tallies, compare_first_seen);
    for (u32 number = 0; number < profile->tallies->len; number++)
        ((Tally *)profile->tallies->pdata[number])->number = number;
    return profile;
}

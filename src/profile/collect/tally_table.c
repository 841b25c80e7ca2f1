#include "profile/collect/tally_table.h"

#include "base/fingerprint.h"
#include "base/sort.h"
#include "fields/time_ranges.h"

/* How many pieces the key `time` may cut one wait into: a day, at the usual quantum. */
enum { MOST_PIECES = 1 << 20 };
enum { CONTEXT_BUCKETS = 1 << 14, TALLY_BUCKETS = 1 << 15, MOST_RECENT = 1 << 16 };

/* Where many processes have the same stacks at different addresses, remembering addresses does not
 * pay. A miss costs credit, and other samples earn it: a hit as much, and any other a little. */
enum { CREDIT_OF_MISS = 64, MOST_CREDIT = CREDIT_OF_MISS << 14 };

#define TALLY_KEY_SIZE offsetof(Tally, samples)

/* What a worker has counted of a tally, but not yet added to it. So workers write to a shared tally
 * only now and then, however hot it is. */
typedef struct {
    Tally *tally;
    u64 samples, period, first;
    double squares;
} RecentTally;

/* One for each worker. */
typedef struct {
    TallyTable *table;
    Arena arena;
    FrameTreeWriter writer;
    GArray *added;      /* KeyedPointer: the tallies that this worker was first to meet */
    GArray *hits;       /* NULL unless the query wants them */
    SampleContext *key; /* a context being made, with room for raw data after it */
    Frame *frames;
    u32 credit;
    InternTable *recent; /* RecentTally, by a Fingerprint of what decides the tally */
} Counter;

static void counter_free(Counter *counter)
{
    arena_clear(&counter->arena);
    frame_tree_writer_clear(&counter->writer);
    g_array_unref(counter->added);
    g_clear_pointer(&counter->hits, g_array_unref);
    intern_table_free(counter->recent);
    g_free(counter->key);
    g_free(counter->frames);
    free(counter);
}

static Counter *counter_new(TallyTable *table, const Catalog *reads_ahead)
{
    const u16 count = table->plain_key_count;
    Counter *counter = worker_memory_new(sizeof *counter);
    counter->table = table;
    counter->credit = MOST_CREDIT;
    counter->writer = frame_tree_writer_new(&table->tree, &counter->arena);
    counter->writer.catalog = reads_ahead;
    counter->recent = intern_table_new(sizeof(RecentTally));
    counter->added = ARRAY_OF(KeyedPointer);
    counter->hits = table->query->with_hits ? g_array_new(false, false, sizeof(Hit)) : NULL;
    counter->key = g_malloc(sizeof(SampleContext) + count * sizeof(KeyValue) + RECORD_MAX_SIZE);
    counter->frames = g_new(Frame, STACK_CAPACITY);
    for (u16 i = 0; i < count; i++)
        counter->key->values[i].key = field_as_key(table->plain_keys[i]).needs &
                                      table->query->needs & -(Needs)NEEDS_FIRST_PLAIN_KEY;
    return counter;
}

void tally_table_init(TallyTable *table, const ProfileQuery *query, unsigned workers,
                      const Catalog *reads_ahead)
{
    const Needs plain = query->needs & -(Needs)NEEDS_FIRST_PLAIN_KEY;
    const size_t count = (size_t)__builtin_popcountll(plain);
    *table = (TallyTable){.query = query,
                          .tree = frame_tree_new(query->with_stacks),
                          .contexts = shared_table_new(CONTEXT_BUCKETS),
                          .tallies = shared_table_new(TALLY_BUCKETS),
                          .counters = POINTERS_FREED_BY(counter_free),
                          .plain_keys = g_new(const Field *, count)};
    for (const Field *field = field_registry; table->plain_key_count < count; field++)
        if (field_as_key(field).needs & plain)
            table->plain_keys[table->plain_key_count++] = field;
    for (unsigned i = 0; i < workers; i++)
        g_ptr_array_add(table->counters, counter_new(table, reads_ahead));
}

void tally_table_clear(TallyTable *table)
{
    frame_tree_clear(&table->tree);
    shared_table_clear(&table->contexts);
    shared_table_clear(&table->tallies);
    g_clear_pointer(&table->counters, g_ptr_array_unref);
    g_clear_pointer(&table->plain_keys, g_free);
}

static void write_back(const Counter *counter)
{
    FOR_EACH_POINTER(RecentTally, recent, intern_values(counter->recent)) {
        Tally *tally = recent->tally;
        shared_add_u64(&tally->samples, recent->samples);
        shared_add_u64(&tally->period, recent->period);
        shared_add_double(&tally->squares, recent->squares);
        shared_lower_u64(&tally->first, recent->first);
    }
}

static Tally *find_tally(Counter *counter, const Tally *key)
{
    SharedTable *tallies = &counter->table->tallies;
    Tally *found = shared_find(tallies, key, TALLY_KEY_SIZE);
    if (found)
        return found;
    const SampleContext *context = key->context;
    Tally *tally = shared_item_new(&counter->arena, sizeof *tally);
    *tally = (Tally){
        .context = context,
        .frames = key->frames,
        .frame = key->frame,
        .first = UINT64_MAX,
        .distinct = frame_tree_add_frame(&counter->writer, key->frame),
        .raw = bytes_of((const u8 *)context + sample_context_size(context), context->raw_size),
        .cut = context->cut};
    if ((found = shared_add(tallies, tally, TALLY_KEY_SIZE)) == tally)
        ARRAY_ADD(KeyedPointer, counter->added, .item = tally);
    return found;
}

static RecentTally *add_recent(Counter *counter, Fingerprint fingerprint,
                               const SampleContext *context, Frame own, const Stack *stack)
{
    if (intern_values(counter->recent)->len == MOST_RECENT) {
        write_back(counter);
        intern_table_free(counter->recent);
        counter->recent = intern_table_new(sizeof(RecentTally));
    }
    const Tally key = {.context = context,
                       .frames =
                           frame_tree_add_stack(&counter->writer, stack->frames, stack->depth),
                       .frame = own};
    RecentTally *recent = intern(counter->recent, &fingerprint, sizeof fingerprint);
    *recent = (RecentTally){.tally = find_tally(counter, &key), .first = UINT64_MAX};
    return recent;
}

static RecentTally *recent_of_frames(Counter *counter, const SampleContext *context, Frame own,
                                     const Stack *stack)
{
    const Fingerprint fingerprint =
        fingerprint_add(fingerprint_of_words((uintptr_t)context, own.offset, own.binary,
                                             own.kind << 16 | own.cpu_mode),
                        stack->frames, stack->depth * sizeof(Frame));
    return intern_find(counter->recent, &fingerprint, sizeof fingerprint)
               ?: add_recent(counter, fingerprint, context, own, stack);
}

ALWAYS_INLINE void count(RecentTally *recent, Weight weight, double squares, u64 position)
{
    recent->samples += weight.samples;
    recent->period += weight.period;
    recent->squares += squares;
    recent->first = MIN(recent->first, position);
}

/* Returns the shared copy of the counter's `key`, with `raw` after it. */
static const SampleContext *intern_context(Counter *counter, Bytes raw)
{
    SampleContext *key = counter->key;
    const size_t size = sample_context_size(key);
    if (key->raw_size)
        memcpy((u8 *)key + size, raw.data, key->raw_size);
    return shared_intern(&counter->table->contexts, &counter->arena, key, size + key->raw_size);
}

/* Samples from before a thread was named belong with its others. */
static inline const char *comm_of(const Worker *worker)
{
    return worker->stacks.thread.comm ?: worker->stacks.thread.first_comm;
}

/* Sets the counter's `key` from the current sample, and returns it. */
static SampleContext *set_context(const Counter *counter, const Worker *worker)
{
    const TallyTable *table = counter->table;
    const Sample *sample = &worker->sample;
    const Needs needs = table->query->needs;
    const char *comm = comm_of(worker);
    *counter->key = (SampleContext){
        .comm = needs & NEEDS_COMM ? comm : NULL,
        .time = needs & NEEDS_TIME ? sample->time - sample->time % table->query->time_quantum : 0,
        .weight = needs & NEEDS_WEIGHT ? sample->weight : 0,
        .event = (u16)worker->event->index,
        .wakeup = (sample->misc & MISC_WAKEUP_MASK) >> MISC_WAKEUP_SHIFT,
        .pid = needs & NEEDS_PID ? sample->pid : 0,
        .tid = needs & NEEDS_TID || (needs & NEEDS_COMM && !comm) ? sample->tid : 0,
        .cpu = needs & NEEDS_CPU ? sample->cpu : 0,
        .raw_size = needs & NEEDS_RAW ? (u16)sample->raw.size : 0,
        .value_count = table->plain_key_count};
    for (u16 i = 0; i < table->plain_key_count; i++)
        counter->key->values[i].value = field_read(table->plain_keys[i], sample);
    return counter->key;
}

static void count_branches(Counter *counter, Worker *worker)
{
    const Sample *sample = &worker->sample;
    SampleContext *key = set_context(counter, worker);
    for (u32 i = 0; i < sample_branch_count(sample); i++) {
        const Branch branch = sample_branch(sample, i);
        key->branch_cycles = branch.cycles;
        key->branch_flags = (branch.mispredicted ? BRANCH_MISPREDICTED : 0) |
                            (branch.predicted ? BRANCH_PREDICTED : 0) |
                            (branch.in_transaction ? BRANCH_IN_TRANSACTION : 0) |
                            (branch.aborted ? BRANCH_ABORTED : 0);
        const Frame from = stack_reader_frame_anywhere(&worker->stacks, branch.from);
        Frame to = stack_reader_frame_anywhere(&worker->stacks, branch.to);
        count(recent_of_frames(counter, intern_context(counter, sample->raw), from,
                               &(Stack){.frames = &to, .depth = 1}),
              (Weight){.samples = 1, .period = 1}, 1, worker->current->position + i);
    }
}

/* Reads the stack, if one is wanted, and returns the context with the reason for its end. */
static const SampleContext *read_stack(Counter *counter, Worker *worker, Bytes raw, Stack *stack)
{
    *stack = (Stack){0};
    if (counter->table->query->with_stacks && attr_has_stacks(&worker->current->event->attr))
        *stack = worker_stack(worker, counter->frames, NULL);
    SampleContext *key = set_context(counter, worker);
    key->cut = (u8)stack->cut;
    key->raw_size = (u16)raw.size;
    return intern_context(counter, raw);
}

/* Most samples repeat an earlier one's addresses while the mappings stay the same. Those need
 * neither frames nor a stack. */
ALWAYS_INLINE RecentTally *recent_of_addresses(Counter *counter, Worker *worker, Bytes raw,
                                               u64 version)
{
    const Sample *sample = &worker->sample;
    const ProfileQuery *query = counter->table->query;
    /* The usual context follows from the thread's name, and so need not be looked up. */
    const void *context = comm_of(worker);
    if (G_UNLIKELY(query->needs & ~NEEDS_COMM || !context ||
                   worker->event != worker->current->event)) {
        set_context(counter, worker);
        context = intern_context(counter, raw);
    }
    const Fingerprint fingerprint = fingerprint_add(
        fingerprint_of_words((uintptr_t)context, sample->ip,
                             (uintptr_t)worker->stacks.locator.process,
                             version << 32 | worker->current->event->index << 16 | sample->misc),
        sample->chain.data, query->with_stacks ? sample->chain.count * sizeof(u64) : 0);
    RecentTally *recent = intern_find(counter->recent, &fingerprint, sizeof fingerprint);
    if (G_LIKELY(recent)) {
        counter->credit = MIN(counter->credit + CREDIT_OF_MISS, MOST_CREDIT);
        return recent;
    }
    counter->credit -= CREDIT_OF_MISS;
    Stack stack;
    const SampleContext *whole = read_stack(counter, worker, raw, &stack);
    return add_recent(counter, fingerprint, whole, worker_sample_frame(worker), &stack);
}

/* Also gives the period to count. NULL if the sample is left out. */
static RecentTally *recent_of_access(Counter *counter, Worker *worker, u64 *period)
{
    const ProfileQuery *query = counter->table->query;
    Access access;
    const Frame frame = worker_access(worker, &access);
    if (!access_is_wanted(&access, worker->event, query->operations)) {
        if (query->is_of_accesses)
            return NULL;
        access = (Access){.certainty = ADDRESS_NONE};
    }
    if (query->weighs_latency && access.certainty == ADDRESS_MEASURED)
        *period = MAX(worker->sample.weight, 1);
    Stack stack;
    const SampleContext *context =
        read_stack(counter, worker, bytes_of(&access, sizeof access), &stack);
    return recent_of_frames(counter, context, frame, &stack);
}

ALWAYS_INLINE RecentTally *recent_of_sample(Counter *counter, Worker *worker)
{
    const ProfileQuery *query = counter->table->query;
    const Bytes raw = query->needs & NEEDS_RAW ? worker->sample.raw : (Bytes){0};
    /* A live model is replaced now and then, and its addresses in memory are used again. */
    const u64 version = worker->session->reader ? locator_version(&worker->stacks.locator) : 0;
    if (version && counter->credit >= CREDIT_OF_MISS &&
        (!query->with_stacks ||
         stack_reader_needs_only_chain(&worker->stacks, &worker->current->event->attr)))
        return recent_of_addresses(counter, worker, raw, version);
    counter->credit += counter->credit < MOST_CREDIT;
    Stack stack;
    const SampleContext *context = read_stack(counter, worker, raw, &stack);
    return recent_of_frames(counter, context, worker_sample_frame(worker), &stack);
}

static void count_sample(TallyTable *table, Worker *worker)
{
    Counter *counter = table->counters->pdata[worker->number];
    if (table->query->needs & NEEDS_BRANCH) {
        count_branches(counter, worker);
        return;
    }
    u64 period = worker->sample.period;
    RecentTally *recent = table->query->needs & NEEDS_ACCESS
                              ? recent_of_access(counter, worker, &period)
                              : recent_of_sample(counter, worker);
    if (!recent)
        return;
    count(recent, (Weight){.samples = 1, .period = period}, (double)period * (double)period,
          worker->current->position);
    if (counter->hits)
        ARRAY_ADD(Hit, counter->hits, .time = worker->sample.time, .period = period,
                  .tally = recent->tally);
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

GArray *tally_list_frames(const Tally *tally)
{
    GArray *frames = g_array_append_val(ARRAY_OF(Frame), tally->frame);
    for (const FrameNode *node = tally->frames; node; node = node->caller)
        g_array_append_val(frames, node->frame);
    return frames;
}

void tally_table_add_like(TallyTable *table, const Tally *like, const GArray *frames,
                          const SampleContext *context, const Tally *weight)
{
    Counter *counter = table->counters->pdata[0];
    Frame *own = (Frame *)frames->data;
    *counter->key = *context;
    memcpy(counter->key->values, like->context->values, context->value_count * sizeof(KeyValue));
    count(recent_of_frames(counter, intern_context(counter, like->raw), *own,
                           &(Stack){.frames = own + 1, .depth = frames->len - 1}),
          tally_weight(weight), weight->squares, weight->first);
}

static void write_all_back(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    write_back(((TallyTable *)context)->counters->pdata[index]);
}

/* One sample can be the first of several tallies: one for each event of a group, or for each piece
 * of a wait. */
static int compare_first_seen(const void *left, const void *right)
{
    const Tally *a = ((const KeyedPointer *)left)->item, *b = ((const KeyedPointer *)right)->item;
    return COMPARE(a->first, b->first) ?: COMPARE(a->context->event, b->context->event)
                                       ?: COMPARE(a->context->time, b->context->time);
}

static void list_in_order(GArray *added, GPtrArray *tallies)
{
    FOR_EACH(KeyedPointer, each, added)
        each->key = ((const Tally *)each->item)->first;
    ARRAY_SORT_BY(KeyedPointer, key, added);
    array_sort_if_needed(added, compare_first_seen);
    FOR_EACH(KeyedPointer, each, added) {
        ((Tally *)each->item)->number = tallies->len;
        g_ptr_array_add(tallies, each->item);
    }
}

Profile *tally_table_take_profile(TallyTable *table, const Session *session)
{
    Counter *first = table->counters->pdata[0];
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){.session = session,
                         .tallies = g_ptr_array_new(),
                         .tallies_by_stack = g_ptr_array_new(),
                         .places = ARRAY_OF(Place),
                         .nodes = g_array_set_size(ARRAY_OF(PlaceNode), 1),
                         .hits = g_steal_pointer(&first->hits)};
    pool_run(session->pool, write_all_back, table, table->counters->len);
    FOR_EACH_POINTER(Counter, counter, table->counters) {
        arena_adopt(&profile->arena, &counter->arena);
        if (counter != first)
            array_move(first->added, counter->added);
        if (counter->hits)
            array_move(profile->hits, counter->hits);
    }
    list_in_order(first->added, profile->tallies);
    tally_table_clear(table);
    return profile;
}

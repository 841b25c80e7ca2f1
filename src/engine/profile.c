#include "engine/profile.h"

#include "engine/driver.h"
#include "engine/naming.h"

/* Only as much of a key is hashed as is in use: its frames, then its raw data. */
typedef struct {
    Context context;
    Frame frames[1 + STACK_CAPACITY + RECORD_MAX_SIZE / sizeof(Frame) + 1];
} Key;

typedef struct {
    const ProfileQuery *query;
    InternTable *tables[MOST_THREADS]; /* of Tallies, one for each worker */
    Key *keys[MOST_THREADS];
} Counting;

static inline void tally_add(Tally *tally, const Tally *more)
{
    tally->first = tally->samples ? MIN(tally->first, more->first) : more->first;
    tally->samples += more->samples;
    tally->period += more->period;
}

/* Field by field, in place: copying a struct just built stalls the processor for a tenth of the
 * run. */
static inline void set_context(Context *context, const Worker *worker, const ProfileQuery *query)
{
    const Sample *sample = &worker->sample;
    const Needs needs = query->needs;
    /* Samples from before a thread was named belong with its others. */
    const char *comm = worker->stacks.thread.comm ?: worker->stacks.thread.first_comm;
    context->comm = needs & NEEDS_COMM ? comm : NULL;
    context->time = needs & NEEDS_TIME ? sample->time - sample->time % query->time_quantum : 0;
    context->weight = needs & NEEDS_WEIGHT ? sample->weight : 0;
    context->event = (u16)worker->event->index;
    context->cut = 0;
    context->pid = needs & NEEDS_PID ? sample->pid : 0;
    context->tid = needs & NEEDS_TID || (needs & NEEDS_COMM && !comm) ? sample->tid : 0;
    context->cpu = needs & NEEDS_CPU ? sample->cpu : 0;
    context->raw_size = needs & NEEDS_RAW ? (u32)sample->raw.size : 0;
    context->branch_cycles = context->branch_flags = 0;
}

static inline void count(InternTable *table, Key *key, size_t frames, const Sample *sample,
                         const Tally *weight)
{
    if (key->context.raw_size)
        memcpy(&key->frames[frames], sample->raw.data, key->context.raw_size);
    tally_add(
        intern(table, key, offsetof(Key, frames) + frames * sizeof(Frame) + key->context.raw_size),
        weight);
}

static void count_branches(InternTable *table, Key *key, Worker *worker)
{
    for (u32 i = 0; i < sample_branch_count(&worker->sample); i++) {
        Branch branch = sample_branch(&worker->sample, i);
        key->context.branch_cycles = branch.cycles;
        key->context.branch_flags = (branch.mispredicted ? BRANCH_MISPREDICTED : 0) |
                                    (branch.predicted ? BRANCH_PREDICTED : 0) |
                                    (branch.in_transaction ? BRANCH_IN_TRANSACTION : 0) |
                                    (branch.aborted ? BRANCH_ABORTED : 0);
        key->frames[0] = stack_reader_frame_anywhere(&worker->stacks, branch.from);
        key->frames[1] = stack_reader_frame_anywhere(&worker->stacks, branch.to);
        count(table, key, 2, &worker->sample,
              &(Tally){.samples = 1, .period = 1, .first = worker->delivery->position + i});
    }
}

static void count_sample(void *context, Worker *worker)
{
    const Counting *counting = context;
    const ProfileQuery *query = counting->query;
    InternTable *table = counting->tables[worker->number];
    Key *key = counting->keys[worker->number];
    if (query->filter && !filter_admits(query->filter, &worker->sample))
        return;
    set_context(&key->context, worker, query);
    if (query->needs & NEEDS_BRANCH) {
        count_branches(table, key, worker);
        return;
    }
    key->frames[0] = worker_sample_frame(worker);
    Stack stack = {0};
    if (query->with_stacks && attr_has_stacks(&worker->delivery->event->attr))
        stack = worker_stack(worker, &key->frames[1]);
    key->context.cut = (u16)stack.cut;
    count(table, key, 1 + stack.depth, &worker->sample,
          &(Tally){1, worker->sample.period, .first = worker->delivery->position});
}

static int compare_first_seen(const void *left, const void *right)
{
    const Tally *a = *(Tally *const *)left, *b = *(Tally *const *)right;
    return COMPARE(a->first, b->first) ?: COMPARE(a->context->event, b->context->event);
}

static void merge_and_free(InternTable *into, InternTable *other)
{
    FOR_EACH_POINTER(Tally, tally, intern_values(other)) {
        Bytes key = intern_key(other, tally);
        tally_add(intern(into, key.data, key.size), tally);
    }
    intern_table_free(other);
}

Profile *profile_collect(Session *session, const ProfileQuery *query)
{
    const unsigned workers = pool_size(session->pool);
    Counting counting = {.query = query};
    for (unsigned i = 0; i < workers; i++) {
        counting.tables[i] = intern_table_new(sizeof(Tally));
        counting.keys[i] = g_new(Key, 1);
    }
    drive_unordered(session, &(Visitor){&counting, .visit = count_sample});
    for (unsigned i = 0; i < workers; i++) {
        g_free(counting.keys[i]);
        if (i)
            merge_and_free(counting.tables[0], counting.tables[i]);
    }

    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){session, intern_values(counting.tables[0]), ARRAY_OF(Place),
                         .table = counting.tables[0]};
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        Bytes key = intern_key(profile->table, tally);
        tally->context = (const Context *)key.data;
        tally->raw =
            bytes_slice(key, key.size - tally->context->raw_size, tally->context->raw_size);
    }
    g_ptr_array_sort(profile->tallies, compare_first_seen);
    profile_name_places(profile, !(query->needs & NEEDS_BRANCH));
    session_progress(session, NULL, 1);
    return profile;
}

const Frame *profile_frames(const Profile *profile, const Tally *tally, size_t *count)
{
    Bytes key = intern_key(profile->table, tally);
    *count = (key.size - offsetof(Key, frames) - tally->raw.size) / sizeof(Frame);
    return (const Frame *)(key.data + offsetof(Key, frames));
}

void profile_free(Profile *profile)
{
    intern_table_free(profile->table);
    g_array_unref(profile->places);
    arena_clear(&profile->arena);
    g_free(profile);
}

#include "profile/collect/sample_count.h"

#include "base/text.h"
#include "fields/time_ranges.h"
#include "profile/collect/branch_count.h"

/* How many pieces the key `time` may cut one wait into: a day, at the usual quantum. */
enum { MOST_PIECES = 1 << 20 };

/* Sets the writer's `key` from the current sample, and returns it. */
static SampleContext *set_context(const TallyWriter *writer, const Worker *worker)
{
    const SharedTallies *shared = writer->shared;
    const Sample *sample = &worker->sample;
    const Needs needs = shared->query->needs;
    const char *comm = worker_counted_comm(worker);
    const ThreadLife *life = needs & NEEDS_LIFE ? worker->stacks.thread.life : NULL;
    *writer->key = (SampleContext){
        .comm = needs & NEEDS_COMM ? comm : NULL,
        .life = life,
        .execution = life ? thread_execution_at(life, worker->current->moment) : NULL,
        .time = needs & NEEDS_TIME ? sample->time - sample->time % shared->query->time_quantum : 0,
        .weight = needs & NEEDS_WEIGHT ? sample->weight : 0,
        .cgroup_namespace = needs & NEEDS_CGROUP_NAMESPACE ? worker->stacks.thread.cgroup_namespace
                                                           : (NamespaceId){0},
        .event = (u16)worker->event->index,
        .wakeup = (sample->misc & MISC_WAKEUP_MASK) >> MISC_WAKEUP_SHIFT,
        .pid = needs & NEEDS_PID ? sample->pid : 0,
        .tid = needs & NEEDS_TID || (needs & NEEDS_COMM && !comm) ? sample->tid : 0,
        .cpu = needs & NEEDS_CPU ? sample->cpu : 0,
        .parallelism = needs & NEEDS_PARALLELISM ? worker->current->parallelism : 0,
        .raw_size = needs & NEEDS_RAW ? (u16)sample->raw.size : 0,
        .value_count = shared->plain_key_count};
    for (u16 i = 0; i < shared->plain_key_count; i++)
        writer->key->values[i].value = field_read(shared->plain_keys[i], sample);
    return writer->key;
}

/* Reads the stack, if one is wanted, and returns the context with the reason for its end. */
static const SampleContext *read_stack(TallyWriter *writer, Worker *worker, Bytes raw, Stack *stack)
{
    *stack = (Stack){0};
    if (writer->shared->query->with_stacks && attr_has_stacks(&worker->current->event->attr))
        *stack = worker_stack(worker, writer->frames, NULL);
    SampleContext *key = set_context(writer, worker);
    key->cut = (u8)stack->cut;
    key->raw_size = (u16)raw.size;
    return tally_writer_intern_context(writer, raw);
}

/* Also gives the period to count. NULL if the sample is left out. */
static RecentTally *recent_of_access(TallyWriter *writer, Worker *worker, u64 *period)
{
    const ProfileQuery *query = writer->shared->query;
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
        read_stack(writer, worker, bytes_of(&access, sizeof access), &stack);
    return tally_writer_find_recent(writer, context, frame, &stack);
}

static Bytes raw_of(const TallyWriter *writer, const Worker *worker)
{
    return writer->shared->query->needs & NEEDS_RAW ? worker->sample.raw : (Bytes){0};
}

/* The waker may be in another process, so its stack is read with its own mappings. */
static void find_waker(TallyWriter *writer, Worker *worker, const SleepCause *cause,
                       SleepContext *sleep)
{
    StackReader *stacks = &worker->stacks;
    const u64 moment = worker->current->moment;
    stack_reader_enter(stacks, cause->waker.pid, cause->waker.tid, moment);
    sleep->waker = stacks->thread.life;
    if (cause->waker_chain.count && writer->shared->query->with_stacks) {
        Stack stack = {.frames = writer->frames, .limit = STACK_CAPACITY};
        stack_reader_read(stacks, &worker->event->attr, &(Sample){.chain = cause->waker_chain},
                          (Words){0}, &stack);
        sleep->waker_frames = frame_tree_add_stack(&writer->tree, stack.frames, stack.depth);
    }
    stack_reader_enter(stacks, worker->sample.pid, worker->sample.tid, moment);
}

/* A binary's variables follow its code, and their own mappings are seldom recorded. */
static void find_code_before_futex(StackReader *stacks, SleepContext *sleep)
{
    enum { MOST_SEGMENTS = 6 };
    u64 address = sleep->futex;
    for (unsigned i = 0; i < MOST_SEGMENTS && address && !sleep->code; i++) {
        const MappingSpan *span = locator_span(&stacks->locator, PERF_RECORD_MISC_USER, address);
        if (span->mapping && span->mapping->is_executable) {
            sleep->code = span->mapping->binary;
            sleep->code_offset = sleep->futex + span->mapping->to_offset;
        }
        address = span->start ? span->start - 1 : 0;
    }
}

static Bytes read_sleep(TallyWriter *writer, Worker *worker, SleepContext *sleep)
{
    const SleepCause cause = sleep_cause_decode(&worker->current->record,
                                                &worker->current->event->attr, &worker->sample);
    *sleep = (SleepContext){
        .futex = cause.site.futex, .reason = cause.site.reason, .waker_kind = cause.waker.kind};
    g_strlcpy(sleep->syscall, cause.site.syscall, sizeof sleep->syscall);
    g_strlcpy(sleep->wchan, cause.site.wchan, sizeof sleep->wchan);
    g_strcanon(sleep->syscall, NAME_CHARACTERS, '?');
    g_strcanon(sleep->wchan, NAME_CHARACTERS "[]", '?');
    find_code_before_futex(&worker->stacks, sleep);
    if (cause.waker.kind >= WAKER_THREAD)
        find_waker(writer, worker, &cause, sleep);
    return bytes_of(sleep, sizeof *sleep);
}

static RecentTally *recent_of_sample(TallyWriter *writer, Worker *worker)
{
    Stack stack;
    SleepContext sleep;
    const bool is_sleep = G_UNLIKELY(writer->shared->query->needs & NEEDS_SLEEP) &&
                          event_wait_kind(worker->event) == WAIT_ASLEEP;
    const Bytes raw = is_sleep ? read_sleep(writer, worker, &sleep) : raw_of(writer, worker);
    const SampleContext *context = read_stack(writer, worker, raw, &stack);
    return tally_writer_find_recent(writer, context, worker_sample_frame(worker), &stack);
}

RecentTally *tally_writer_remember(TallyWriter *writer, Worker *worker, Fingerprint fingerprint)
{
    Stack stack;
    const SampleContext *context = read_stack(writer, worker, raw_of(writer, worker), &stack);
    return tally_writer_add_recent(writer, fingerprint, context, worker_sample_frame(worker),
                                   &stack);
}

static void count_sample(TallyWriter *writer, Worker *worker)
{
    if (writer->shared->query->needs & (NEEDS_BRANCH | NEEDS_HISTORY)) {
        set_context(writer, worker);
        tally_writer_count_branches(writer, worker);
        return;
    }
    u64 period = worker->sample.period;
    RecentTally *recent = writer->shared->query->needs & NEEDS_ACCESS
                              ? recent_of_access(writer, worker, &period)
                              : recent_of_sample(writer, worker);
    if (recent)
        tally_writer_add_sample(writer, recent, period, worker->sample.time,
                                worker->current->position);
}

/* Counts the part of a wait from `start` to `end`, as one sample for each time quantum that it
 * covers. A piece has the time of its last nanosecond, which puts it in the right quantum. */
static void count_wait_part(TallyWriter *writer, Worker *worker, u64 start, u64 end)
{
    const ProfileQuery *query = writer->shared->query;
    const u64 quantum = query->needs & NEEDS_TIME ? query->time_quantum : UINT64_MAX;
    for (u32 pieces = 1; start < end; pieces++) {
        const u64 room = pieces < MOST_PIECES ? quantum - start % quantum : UINT64_MAX;
        worker->sample.period = MIN(end - start, room);
        start += worker->sample.period;
        worker->sample.time = start - (query->needs & NEEDS_TIME && start % quantum == 0);
        count_sample(writer, worker);
    }
}

/* A wait counts where it lasted, and not just where it ended. */
static void count_wait(TallyWriter *writer, Worker *worker)
{
    const Filter *filter = writer->shared->query->filter;
    const u64 end = worker->sample.time, start = time_between(worker->sample.period, end);
    if (!filter->times) {
        count_wait_part(writer, worker, start, end);
        return;
    }
    FOR_EACH(TimeRange, range, filter->times)
        count_wait_part(writer, worker, MAX(start, range->first), MIN(end, time_range_end(range)));
}

void tally_writer_count(TallyWriter *writer, Worker *worker)
{
    const ProfileQuery *query = writer->shared->query;
    const Filter *filter = query->filter;
    if (G_UNLIKELY(filter->times || query->needs & NEEDS_TIME) && event_wait_kind(worker->event) &&
        worker->sample.period <= worker->sample.time) {
        if (filter_admits_at_some_time(filter, &worker->sample))
            count_wait(writer, worker);
    } else if (filter_admits(filter, &worker->sample)) {
        count_sample(writer, worker);
    }
}

#include "engine/worker.h"

#include "unwind/precise_leaf.h"

enum { USUAL_TEXT = 500 << 10 };

Worker *worker_new(const Session *session, unsigned number)
{
    Worker *worker = worker_memory_new(sizeof *worker);
    /* Unused room costs nothing, but growing leaves used memory behind. */
    GString *out = g_string_sized_new(USUAL_TEXT);
    *worker = (Worker){.session = session,
                       .number = number,
                       .accesses.guesses_previous = session->options.guesses_previous,
                       .out = *out};
    worker->out.str = g_string_free(out, false);
    record_stats_init(&worker->stats, 0);
    stack_reader_init(&worker->stacks, session->model, session->catalog, session->machine);
    return worker;
}

void worker_free(Worker *worker)
{
    record_stats_clear(&worker->stats);
    stack_reader_clear(&worker->stacks);
    access_reader_clear(&worker->accesses);
    g_free(worker->out.str);
    free(worker);
}

bool worker_take(Worker *worker, const TimedRecord *timed)
{
    const Record *record = &timed->record;
    Sample *sample = &worker->sample;
    if (!timed->event)
        return false;
    if (record->type != PERF_RECORD_SAMPLE) {
        sample_decode_trailer(record, timed->event, sample);
    } else if (!sample_decode(record, timed->event, sample)) {
        record_stats_add_malformed(&worker->stats, record);
        return false;
    }
    if (timed->counted)
        sample->period = timed->period;
    /* Synthesized records have blank trailers, but these two types start with their pid and tid. */
    bool names_thread = record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_NAMESPACES;
    Cursor body = record_body(record);
    i32 pid = names_thread ? (i32)cursor_u32(&body) : sample->pid;
    i32 tid = names_thread ? (i32)cursor_u32(&body) : sample->tid;
    stack_reader_enter(&worker->stacks, pid, tid, timed->moment);
    worker->current = timed;
    worker->event = timed->counted ?: timed->event;
    return true;
}

Stack worker_recorded_stack(Worker *worker, Frame *frames, u64 *addresses)
{
    const Attr *attr = &worker->current->event->attr;
    Stack stack = {
        .frames = frames,
        .addresses = addresses,
        .limit = (u32)MIN(worker->session->options.max_stack ?: STACK_CAPACITY, STACK_CAPACITY)};
    stack_reader_read(&worker->stacks, attr, &worker->sample, worker->current->user_chain, &stack);
    if (stack.cut &&
        (attr_was_unwound(attr) || (attr_is_to_be_unwound(attr) && !worker->session->reader)))
        stack_push(&stack, frame_of_cut(), 0);
    return stack;
}

Stack worker_stack(Worker *worker, Frame *frames, u64 *addresses)
{
    Stack stack = worker_recorded_stack(worker, frames, addresses);
    const u64 flags = worker->current->event->attr.flags;
    const bool is_of_user =
        (worker->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    const bool lacks_own_part =
        is_of_user ? flags & ATTR_EXCLUDE_CALLCHAIN_USER && !worker->sample.stack.size
                   : flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    if (flags & ATTR_PRECISE && worker->sample.ip && !lacks_own_part)
        precise_leaf_place(&worker->stacks, worker_sample_frame(worker), worker->sample.ip, &stack);
    return stack;
}

void worker_count_cut(Worker *worker, const Stack *stack)
{
    if (!stack->cut)
        return;
    u32 last = stack->depth - 1;
    last -= last && stack->frames[last].binary == CUT_MARK;
    record_stats_add_cuts(&worker->stats, &(CutStacks){.event = worker->current->event,
                                                       .reason = stack->cut,
                                                       .binary = stack->frames[last].binary,
                                                       .count = 1});
}

void worker_places(Worker *worker, Stack *places)
{
    places->depth = 0;
    stack_reader_read(&worker->stacks, &worker->current->event->attr, &worker->sample,
                      worker->current->user_chain, places);
    stack_reader_add_places(&worker->stacks, &worker->sample, places);
}

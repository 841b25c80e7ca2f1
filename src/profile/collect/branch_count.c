#include "profile/collect/branch_count.h"

/* No processor keeps more branches, and no loop of more is looked for. */
enum { LONGEST_HISTORY = 1024, LONGEST_LOOP = 32 };

static void count_pair(TallyWriter *writer, const Worker *worker, Frame first, Frame second,
                       u64 period, u32 index)
{
    const SampleContext *context = tally_writer_intern_context(writer, worker->sample.raw);
    tally_writer_add_sample(
        writer,
        tally_writer_find_recent(writer, context, first, &(Stack){.frames = &second, .depth = 1}),
        period, worker->sample.time, worker->current->position + index);
}

static void count_each_branch(TallyWriter *writer, Worker *worker)
{
    const Sample *sample = &worker->sample;
    for (u32 i = 0; i < sample_branch_count(sample); i++) {
        const Branch branch = sample_branch(sample, i);
        writer->key->branch_cycles = branch.cycles;
        writer->key->branch_flags = (branch.mispredicted ? BRANCH_MISPREDICTED : 0) |
                                    (branch.predicted ? BRANCH_PREDICTED : 0) |
                                    (branch.in_transaction ? BRANCH_IN_TRANSACTION : 0) |
                                    (branch.aborted ? BRANCH_ABORTED : 0);
        count_pair(writer, worker, stack_reader_frame_anywhere(&worker->stacks, branch.from),
                   stack_reader_frame_anywhere(&worker->stacks, branch.to), 1, i);
    }
}

/* A block runs from the target of one branch to the source of the next, which has its cycles. */
static void count_blocks(TallyWriter *writer, Worker *worker)
{
    const Sample *sample = &worker->sample;
    for (u32 i = 0; i + 1 < sample_branch_count(sample); i++) {
        const Branch leaving = sample_branch(sample, i), entering = sample_branch(sample, i + 1);
        if (!leaving.cycles || !entering.to)
            continue;
        Frame start = stack_reader_frame_anywhere(&worker->stacks, entering.to),
              end = stack_reader_frame_anywhere(&worker->stacks, leaving.from);
        /* Something that was not recorded came between the two, such as an interrupt. */
        if (start.binary != end.binary || entering.to > leaving.from)
            start = end = frame_of_gap(PERF_RECORD_MISC_CPUMODE_UNKNOWN);
        writer->key->branch_cycles = leaving.cycles;
        count_pair(writer, worker, start, end, leaving.cycles, i);
    }
}

static bool are_same_branches(const Branch *a, const Branch *b, u32 count)
{
    for (u32 i = 0; i < count; i++)
        if (a[i].from != b[i].from || a[i].to != b[i].to)
            return false;
    return true;
}

typedef struct {
    u32 length, iterations;
} Loop;

/* The shortest run of branches that repeats from the first on; else the first alone. */
static Loop find_loop(const Branch *branches, u32 count)
{
    for (u32 length = 1; length <= MIN(count / 2, LONGEST_LOOP); length++) {
        u32 end = length;
        while (end + length <= count && are_same_branches(branches, branches + end, length))
            end += length;
        if (end > length)
            return (Loop){.length = length, .iterations = end / length};
    }
    return (Loop){.length = 1, .iterations = 1};
}

static BranchCounts sum_iterations(const Branch *branch, Loop loop)
{
    BranchCounts counts = {.taken = (u16)loop.iterations};
    for (size_t i = 0; i < loop.iterations; i++) {
        const Branch *each = &branch[i * loop.length];
        counts.cycles += each->cycles;
        counts.timed += each->cycles != 0;
        counts.predicted += each->predicted;
        counts.mispredicted += each->mispredicted;
        counts.aborted += each->aborted;
    }
    return counts;
}

/* Pushes the target and the source of each branch, with a loop's only once. Returns how many. */
static u32 read_history(Worker *worker, Stack *stack, BranchCounts *history)
{
    const Sample *sample = &worker->sample;
    const u32 recorded =
        attr_has_branch_calls(&worker->event->attr) ? 0 : sample_branch_count(sample);
    Branch branches[LONGEST_HISTORY];
    u32 count = 0, kept = 0;
    for (u32 i = 0; i < MIN(recorded, LONGEST_HISTORY); i++) {
        branches[count] = sample_branch(sample, i);
        count += branches[count].from || branches[count].to;
    }
    for (u32 at = 0; at < count;) {
        const Loop loop = find_loop(branches + at, count - at);
        for (const Branch *branch = branches + at; branch < branches + at + loop.length; branch++) {
            stack_push(stack, stack_reader_frame_anywhere(&worker->stacks, branch->to), 0);
            stack_push(stack, stack_reader_frame_anywhere(&worker->stacks, branch->from), 0);
            history[kept++] = sum_iterations(branch, loop);
        }
        at += loop.length * loop.iterations;
    }
    return kept;
}

/* See branch_history.h for the layout of the stack. */
static void count_with_history(TallyWriter *writer, Worker *worker)
{
    const Frame own = worker_sample_frame(worker);
    Frame first[1 + 2 * LONGEST_HISTORY];
    Stack start = {.frames = first, .limit = G_N_ELEMENTS(first)}, stack = {0};
    BranchCounts history[LONGEST_HISTORY];
    stack_push(&start, own, 0);
    const Bytes raw = bytes_of(history, read_history(worker, &start, history) * sizeof *history);
    if (attr_has_stacks(&worker->current->event->attr))
        stack = worker_stack(worker, writer->frames, NULL);
    const u32 callers = MIN(stack.depth, STACK_CAPACITY - start.depth);
    memmove(writer->frames + start.depth, writer->frames, callers * sizeof(Frame));
    memcpy(writer->frames, first, start.depth * sizeof(Frame));
    writer->key->cut = (u8)stack.cut;
    writer->key->raw_size = (u16)raw.size;
    RecentTally *recent = tally_writer_find_recent(
        writer, tally_writer_intern_context(writer, raw), own,
        &(Stack){.frames = writer->frames, .depth = start.depth + callers});
    tally_writer_add_sample(writer, recent, worker->sample.period, worker->sample.time,
                            worker->current->position);
}

void tally_writer_count_branches(TallyWriter *writer, Worker *worker)
{
    const Needs needs = writer->shared->query->needs;
    if (needs & NEEDS_HISTORY)
        count_with_history(writer, worker);
    else if (needs & NEEDS_BLOCK)
        count_blocks(writer, worker);
    else
        count_each_branch(writer, worker);
}

#include "hwtrace/part.h"

/* In bytes of samples, and in ranges. */
enum { LARGEST_OUTPUT = 128 << 10, MOST_RANGES = 4096 };
enum { PLAIN_SAMPLE_SIZE = 72, USUAL_DEPTH = 32 };
#define LONGEST_INTERVAL BIT(36) /* so that multiplying by a count of instructions is safe */

/* The time in which a thread was not traced does not count. */
static inline u64 length_of(const FlowRange *range, const SynthesizedEvents *events)
{
    if (!events->is_by_time)
        return range->count;
    return range->count ? MIN(range->time - range[-1].time, LONGEST_INTERVAL) : 0;
}

ClockInterval interval_at(const FlowRange *first, const FlowRange *end,
                          const SynthesizedEvents *events)
{
    ClockInterval interval = {.end = first};
    for (bool is_later = false; interval.end < end && !is_later; interval.end++) {
        interval.instructions += interval.end->count;
        interval.length += length_of(interval.end, events);
        is_later = events->is_by_time && interval.end->time != interval.end[-1].time;
    }
    return interval;
}

static u64 instruction_sample_size(const SynthesizedEvents *events, u32 depth)
{
    const ItraceOptions *options = &events->options;
    return PLAIN_SAMPLE_SIZE + MIN(depth, options->stack_depth) * sizeof(u64) +
           options->branch_count * sizeof(BranchEntry);
}

u64 part_output_size(const FlowPart *part, const SynthesizedEvents *events, u64 clock, u32 depth)
{
    return (u64)part->other_samples * PLAIN_SAMPLE_SIZE +
           part_instruction_samples(part, events, clock) * instruction_sample_size(events, depth);
}

/* Adds a range to the list, unless it returns from the last one there. Returns the new length. */
static inline u32 add_to_unpaired(u32 *unpaired, u32 count, const FlowRange *first,
                                  const FlowRange *range)
{
    const FlowRange *last = count ? first + unpaired[count - 1] : NULL;
    if (last && range_closes_call(range) && range_opens_call(last) &&
        range_return_address(last) == range->target)
        return count - 1;
    unpaired[count] = (u32)(range - first);
    return count + 1;
}

/* Takes as many ranges as make a part, from its first up to at most its end. */
static void sum_up(FlowPart *part, const SynthesizedEvents *events)
{
    const u16 sampled_flags = events->branch_mask | RANGE_IS_EVENT;
    const u64 most_samples = LARGEST_OUTPUT / instruction_sample_size(events, USUAL_DEPTH);
    const u64 most_length =
        events->instructions ? most_samples * MIN(events->period, BIT(40)) : UINT64_MAX;
    const FlowRange *range = part->first, *end = MIN(part->end, range + MOST_RANGES);
    u64 instructions = 0, length = 0;
    u32 other_samples = 0, unpaired[MOST_RANGES], unpaired_count = 0;
    for (; range < end && other_samples < LARGEST_OUTPUT / PLAIN_SAMPLE_SIZE &&
           (length < most_length || instructions < most_samples);
         range++) {
        instructions += range->count;
        length += length_of(range, events);
        other_samples += (range->flags & sampled_flags) != 0;
        if (range->flags & RANGE_CHANGES_STACK)
            unpaired_count = add_to_unpaired(unpaired, unpaired_count, part->first, range);
    }
    part->end = range;
    g_array_append_vals(part->unpaired, unpaired, unpaired_count);
    part->instructions = instructions;
    part->length = length;
    part->other_samples = other_samples;
}

static void part_clear(void *part)
{
    g_array_unref(((FlowPart *)part)->unpaired);
}

GArray *parts_of(const Segment *segment, const SynthesizedEvents *events)
{
    GArray *parts = ARRAY_OF(FlowPart);
    g_array_set_clear_func(parts, part_clear);
    const FlowRange *ranges = segment->ranges.items;
    FOR_EACH(ThreadStart, change, segment->thread_starts) {
        const FlowRange *end =
            ranges + (change + 1 < change_end ? change[1].first_range : segment->ranges.count);
        for (const FlowRange *first = ranges + change->first_range; first < end;) {
            FlowPart part = {.segment = segment,
                             .first = first,
                             .end = end,
                             .thread = change->thread,
                             .unpaired = g_array_new(false, false, sizeof(u32))};
            sum_up(&part, events);
            g_array_append_val(parts, part);
            first = part.end;
        }
    }
    return parts;
}

void thread_past_copy(ThreadPast *to, const ThreadPast *from)
{
    call_stack_copy(&to->stack, &from->stack);
    to->clock = from->clock;
    to->next_ip = from->next_ip;
    to->branches = from->branches ? g_array_copy(from->branches) : NULL;
}

void thread_past_clear(ThreadPast *state)
{
    call_stack_clear(&state->stack);
    g_clear_pointer(&state->branches, g_array_unref);
}

void thread_past_add_branch(ThreadPast *state, const FlowRange *range, u32 most)
{
    GArray *branches = state->branches = state->branches ?: ARRAY_OF(BranchEntry);
    if (branches->len == 4 * most)
        g_array_remove_range(branches, 0, 3 * most);
    ARRAY_ADD(BranchEntry, branches, .from = range_source(range), .to = range->target,
              .flags =
                  branch_flags_encode(range->flags & IP_IN_TRANSACTION, range->flags & IP_ABORT));
}

void thread_past_pass(ThreadPast *state, const FlowPart *part, const SynthesizedEvents *events)
{
    FOR_EACH(u32, index, part->unpaired)
        call_stack_follow(&state->stack, part->first + *index);
    state->clock = (state->clock + part->length) % events->period;

    const u32 most = events->options.branch_count;
    const FlowRange *range = part->end;
    for (u32 count = 0; range > part->first && count < most;)
        count += (--range)->flags & IP_BRANCH;
    for (; range < part->end; range++)
        if (range->flags & IP_BRANCH)
            thread_past_add_branch(state, range, most);
}

#include "hwtrace/synthesis.h"

#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"

enum { MOST_IN_GROUP = 256 };

typedef struct {
    const Synthesizer *synthesizer;
    const SynthesizedEvents *events;
    const FlowPart *part;
    ThreadPast *state;
    PartRecords records;
    RecordGroup group;
    Sample sample;
    u32 raw[3];

    /* Instructions are numbered from 1 in each interval. */
    ClockInterval interval;
    u64 done, due; /* the last that has run, and the next to be sampled */

    u8 sizes[LONGEST_RANGE];
    u64 chain[2 * MOST_SYNTHESIZED_FRAMES];
    BranchEntry branches[MOST_SYNTHESIZED_BRANCHES];
} Synthesis;

static void end_group(Synthesis *synthesis)
{
    RecordGroup *group = &synthesis->group;
    const u32 end = synthesis->records.bytes->len;
    group->size = end - group->offset;
    if (group->count)
        g_array_append_vals(synthesis->records.groups, group, 1);
    *group = (RecordGroup){.offset = end};
}

static inline void count_record(Synthesis *synthesis, u64 time)
{
    RecordGroup *group = &synthesis->group;
    group->time = group->count ? group->time : time;
    group->last_time = time;
    if (++group->count == MOST_IN_GROUP)
        end_group(synthesis);
}

/* The sample's other fields have been set. */
static inline void add_sample(Synthesis *synthesis, const Event *event, u64 ip, u64 time)
{
    Sample *sample = &synthesis->sample;
    const bool is_cut = event->attr.sample_max_stack && synthesis->state->stack.is_cut;
    sample->ip = ip;
    sample->time = time;
    sample->misc =
        misc_with_cut((ip ?: sample->address) >= synthesis->synthesizer->code->kernel_start
                          ? PERF_RECORD_MISC_KERNEL
                          : PERF_RECORD_MISC_USER,
                      is_cut ? CUT_UNCOPIED : CUT_NONE);
    sample_pack_plain(synthesis->records.bytes, event, sample);
    synthesis->records.samples[event->index % MOST_SYNTHESIZED_EVENTS]++;
    count_record(synthesis, time);
}

static inline void set_detail(Synthesis *synthesis, u32 flags, u32 size, u64 target, u64 period)
{
    synthesis->raw[0] = flow_detail_encode((FlowDetail){
        .flags = flags & IP_FLAG_MASK, .size = size, .depth = synthesis->state->stack.depth});
    synthesis->sample.raw = bytes_of(synthesis->raw, sizeof *synthesis->raw);
    synthesis->sample.address = target;
    synthesis->sample.period = period;
}

static void set_stacks(Synthesis *synthesis, u64 ip)
{
    const ItraceOptions *options = &synthesis->events->options;
    const GArray *branches = synthesis->state->branches;
    const u32 count = branches ? MIN(branches->len, options->branch_count) : 0;
    for (u32 i = 0; i < count; i++)
        synthesis->branches[i] = g_array_index(branches, BranchEntry, branches->len - 1 - i);
    synthesis->sample.branches =
        (Words){.data = (const u8 *)synthesis->branches, .count = 3 * count};
    synthesis->sample.chain =
        (Words){.data = (const u8 *)synthesis->chain,
                .count = call_stack_write_chain(&synthesis->state->stack, ip,
                                                synthesis->synthesizer->code->kernel_start,
                                                options->stack_depth, synthesis->chain)};
}

/* The first instruction after `after` at whose end the thread's clock has passed a multiple of the
 * period. */
static u64 next_due(const Synthesis *synthesis, u64 after)
{
    const u64 period = synthesis->events->period, clock = synthesis->state->clock;
    const u64 count = synthesis->interval.instructions, length = synthesis->interval.length;
    if (!synthesis->events->instructions || !length)
        return UINT64_MAX;
    if (period == 1 && length >= count)
        return after + 1;
    const u64 passed = after * length / count, due = passed + period - (clock + passed) % period;
    return due > length ? UINT64_MAX : (due * count + length - 1) / length;
}

static u32 measure(Synthesis *synthesis, const FlowRange *range)
{
    const Synthesizer *synthesizer = synthesis->synthesizer;
    TracedCode *code = synthesizer->code;
    traced_code_advance(code, range->time);
    u32 count = 0;
    /* The code may be in several pieces. */
    for (u64 address = range->start; count < range->count;) {
        const u32 more = synthesizer->format->measure(
            synthesizer->format_state, synthesizer->worker, traced_code_at(code, address),
            range->isa, range->count - count, synthesis->sizes + count);
        if (!more)
            break;
        for (const u32 end = count + more; count < end; count++)
            address += synthesis->sizes[count];
    }
    return count;
}

static void sample_instructions(Synthesis *synthesis, const FlowRange *range)
{
    PartRecords *records = &synthesis->records;
    const Event *event = synthesis->events->instructions;
    const u32 measured = measure(synthesis, range);
    u64 ip = range->start;
    for (u32 i = 0; i < range->count; i++) {
        const bool is_last = i + 1 == range->count;
        records->unsampled++;
        if (++synthesis->done == synthesis->due) {
            synthesis->due = next_due(synthesis, synthesis->done);
            if (i >= measured)
                continue;
            if (!records->first_period_at)
                records->first_period_at =
                    records->bytes->len + sample_layout(event->attr.sample_type).period;
            set_detail(synthesis, range->flags & (is_last ? IP_FLAG_MASK : IP_IN_TRANSACTION),
                       synthesis->sizes[i], 0, records->unsampled);
            set_stacks(synthesis, ip);
            add_sample(synthesis, event, ip, range[is_last - 1].time);
            records->unsampled = 0;
        }
        ip += i < measured ? synthesis->sizes[i] : 0;
    }
}

static void add_error(Synthesis *synthesis, const FlowRange *range, TraceErrorCode code)
{
    const ItraceOptions *options = &synthesis->events->options;
    if (!options->errors || (code == TRACE_ERROR_OVERFLOW && options->hides_overflows) ||
        (code == TRACE_ERROR_LOST && options->hides_losses))
        return;
    const Sample *sample = &synthesis->sample;
    TraceErrorBody body = {.type = 1,
                           .code = code,
                           .cpu = sample->cpu,
                           .pid = sample->pid,
                           .tid = sample->tid,
                           .format = 1,
                           .ip = range->start,
                           .time = synthesis->events->has_times ? range->time : 0};
    g_strlcpy(body.message, trace_error_text(code), sizeof body.message);
    GByteArray *out = synthesis->records.bytes;
    end_group(synthesis); /* such a record has the time of its group */
    const size_t start = pack_record_start(out, RECORD_AUXTRACE_ERROR, 0);
    pack_bytes(out, &body, sizeof body);
    pack_record_end(out, start, NULL);
    count_record(synthesis, range->time);
}

static void add_event(Synthesis *synthesis, const FlowRange *range)
{
    const TraceEvent *event =
        &g_array_index(synthesis->part->segment->events, TraceEvent, range->target);
    const Event *sampled = synthesized_event_of(synthesis->events, event);
    if (event->kind == EVENT_ERROR)
        add_error(synthesis, range, event->detail);
    if (!sampled)
        return;
    set_detail(synthesis, event->detail, 0, 0, 1);
    set_stacks(synthesis, range->start);
    if (event->kind != EVENT_TRANSACTION) {
        synthesis->raw[0] = event->detail;
        memcpy(&synthesis->raw[1], &event->payload, sizeof event->payload);
        synthesis->sample.raw.size = sizeof synthesis->raw;
    }
    add_sample(synthesis, sampled, range->start, range->time);
}

static inline void add_range(Synthesis *synthesis, const FlowRange *range)
{
    const SynthesizedEvents *events = synthesis->events;
    if (synthesis->done + range->count >= synthesis->due) {
        sample_instructions(synthesis, range);
    } else {
        synthesis->done += range->count;
        synthesis->records.unsampled += range->count;
    }
    call_stack_follow(&synthesis->state->stack, range);
    if (events->options.branch_count && range->flags & IP_BRANCH)
        thread_past_add_branch(synthesis->state, range, events->options.branch_count);
    if (range->flags & events->branch_mask) {
        set_detail(synthesis, range->flags, range->last_size, range->target, 1);
        add_sample(synthesis, events->branches, range_source(range), range->time);
    } else if (G_UNLIKELY(range->flags & RANGE_IS_EVENT)) {
        add_event(synthesis, range);
    }
}

PartRecords synthesize_part(const Synthesizer *synthesizer, const FlowPart *part, ThreadPast *state,
                            u32 size)
{
    Synthesis synthesis; /* most of it is scratch space, which is too large to zero */
    memset(&synthesis, 0, offsetof(Synthesis, sizes));
    synthesis.synthesizer = synthesizer;
    synthesis.events = synthesizer->events;
    synthesis.part = part;
    synthesis.state = state;
    synthesis.records =
        (PartRecords){.bytes = g_byte_array_sized_new(size), .groups = ARRAY_OF(RecordGroup)};
    synthesis.sample =
        (Sample){.pid = part->thread.pid, .tid = part->thread.tid, .cpu = part->segment->cpu};
    traced_code_enter(synthesizer->code, part->thread, part_time(part));
    for (const FlowRange *range = part->first; range < part->end;) {
        synthesis.interval = interval_at(range, part->end, synthesizer->events);
        synthesis.due = next_due(&synthesis, synthesis.done = 0);
        for (; range < synthesis.interval.end; range++)
            add_range(&synthesis, range);
        state->clock += synthesis.interval.length;
    }
    end_group(&synthesis);
    return synthesis.records;
}

#include "hwtrace/flow.h"

/* The second is far more than the longest period between synchronisation points can hold. */
enum { FIRST_CAPACITY = 256, MOST_RANGES = 1 << 21 };

/* Starts a new part, whose time is that of the range before it. */
static void enter_thread(TraceFlow *flow, ThreadId thread)
{
    if (flow->ranges.items[flow->ranges.count - 1].time != flow->time)
        flow_add(flow, (FlowRange){0});
    ARRAY_ADD(ThreadStart, flow->segment->thread_starts, .first_range = flow->ranges.count,
              .thread = thread);
    flow->is_open = false;
    traced_code_enter(flow->code, thread, flow->time);
    flow->execution = flow->code->execution;
}

static void follow_switches(TraceFlow *flow)
{
    const Segment *segment = flow->segment;
    ThreadId thread = segment->thread;
    flow->next_switch = segment->has_clock ? trace_context_find_thread(flow->context, segment->cpu,
                                                                       flow->time, &thread)
                                           : UINT64_MAX;
    /* Even the same thread may have run elsewhere meanwhile. */
    enter_thread(flow, thread);
}

void flow_start(TraceFlow *flow, Segment *segment, TracedCode *code, const TraceContext *context)
{
    segment->events = ARRAY_OF(TraceEvent);
    segment->thread_starts = ARRAY_OF(ThreadStart);
    *flow = (TraceFlow){.code = code,
                        .context = context,
                        .segment = segment,
                        .ranges = segment->ranges,
                        .time = segment->time};
    if (!flow->ranges.capacity)
        flow_grow(flow);
    /* So every other range has one before it. */
    flow->ranges.items[0] = (FlowRange){.time = segment->time};
    flow->ranges.count = 1;
    follow_switches(flow);
    if (segment->starts_in_loss)
        flow_add_error(flow, 0, TRACE_ERROR_LOST);
}

void flow_finish(TraceFlow *flow)
{
    if (flow->is_full || flow->segment->has_wrong_time) {
        flow_take_back(flow, MIN(flow->ranges.count, MOST_RANGES - 3));
        flow_add_error(flow, 0, TRACE_ERROR_BAD_PACKET);
    }
    if (flow->segment->ends_in_loss)
        flow_add_error(flow, 0, TRACE_ERROR_LOST);
    flow->segment->ranges = flow->ranges;
}

void flow_grow(TraceFlow *flow)
{
    FlowRanges *ranges = &flow->ranges;
    if (ranges->capacity == MOST_RANGES) {
        flow->is_full = true;
        ranges->count--;
        return;
    }
    ranges->capacity = MAX(2 * ranges->capacity, FIRST_CAPACITY);
    ranges->items = g_renew(FlowRange, ranges->items, ranges->capacity);
}

void flow_set_time(TraceFlow *flow, u64 time)
{
    flow->time = MAX(flow->time, MIN(time, flow->segment->end_time));
    if (flow->time >= flow->next_switch && !flow->knows_thread)
        follow_switches(flow);
    traced_code_advance(flow->code, flow->time);
    if (flow->code->execution != flow->execution)
        enter_thread(flow, flow->code->thread);
}

void flow_set_thread(TraceFlow *flow, i32 tid)
{
    flow->knows_thread = true;
    if (tid != flow->code->thread.tid)
        enter_thread(flow, trace_context_thread_of(flow->context, tid));
}

/* The trace's clock may lag, by far if it has only TSC packets. Code that is about to be mapped
 * shows that the time has come. */
Bytes flow_wait_for_code(TraceFlow *flow, u64 address)
{
    enum { MOST_CHANGES = 4 }; /* an exec takes two */
    TracedCode *code = flow->code;
    const u64 limit =
        MIN(flow->segment->end_time, flow->knows_thread ? UINT64_MAX : flow->next_switch);
    u64 offset;
    for (unsigned changes = 0; changes < MOST_CHANGES && code->until < limit &&
                               !traced_code_binary(code, address, &offset);
         changes++)
        traced_code_enter(code, code->thread, code->until);
    if (traced_code_at(code, address).size)
        flow_set_time(flow, code->time);
    else
        traced_code_enter(code, code->thread, flow->time);
    return traced_code_at(code, address);
}

void flow_begin(TraceFlow *flow, u64 address, bool is_in_flow)
{
    flow_code_at(flow, address); /* which may show that an exec has come first */
    if (is_in_flow)
        flow->segment->start_in_flow = flow->ranges.count;
    flow_add_branch(flow, 0, address, IP_TRACE_BEGIN);
}

void flow_check_for_unwinding(TraceFlow *flow)
{
    FlowRange *jump = &flow->ranges.items[flow->ranges.count - 1];
    const AddressRange function = traced_code_function(flow->code, jump->target);
    if (function.start == jump->target ||
        range_source(jump) - function.start < function.end - function.start)
        return;
    jump->flags |= RANGE_UNWINDS;
    flow_add(flow, (FlowRange){.start = function.start, .target = function.end});
}

static void add_event(TraceFlow *flow, u64 address, TraceEvent event, u16 flags)
{
    GArray *events = flow->segment->events;
    flow_add(flow, (FlowRange){.start = address, .target = events->len, .flags = flags});
    g_array_append_val(events, event);
}

void flow_add_event(TraceFlow *flow, u64 address, TraceEvent event)
{
    add_event(flow, address, event, RANGE_IS_EVENT);
}

void flow_add_error(TraceFlow *flow, u64 address, TraceErrorCode code)
{
    const Binary *binary =
        code == TRACE_ERROR_NO_CODE ? traced_code_binary(flow->code, address, &(u64){0}) : NULL;
    add_event(
        flow, address,
        (TraceEvent){.kind = EVENT_ERROR, .detail = code, .payload = binary ? binary->index : 0},
        RANGE_IS_EVENT | RANGE_IS_GAP);
}

void flow_take_back(TraceFlow *flow, u32 count)
{
    flow->ranges.count = count;
    flow->is_open = flow->is_full = false;
    FOR_EACH(ThreadStart, change, flow->segment->thread_starts)
        change->first_range = MIN(change->first_range, count);
}

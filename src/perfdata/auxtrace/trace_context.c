#include "perfdata/auxtrace/trace_context.h"

typedef struct {
    u64 since;
    ThreadId thread;
} SwitchIn;

typedef struct {
    GArray *switches; /* SwitchIn, in time order; NULL if there are none */
    u64 left_at;      /* when the last thread left, if the next is not yet known; or 0 */
} CpuSwitches;

static void cpu_clear(void *cpu)
{
    g_clear_pointer(&((CpuSwitches *)cpu)->switches, g_array_unref);
}

void trace_context_init(TraceContext *context, const Header *header)
{
    *context = (TraceContext){.header = header,
                              .cpus = ARRAY_OF(CpuSwitches),
                              .processes = intern_table_new(sizeof(i32))};
    g_array_set_clear_func(context->cpus, cpu_clear);
}

void trace_context_clear(TraceContext *context)
{
    g_array_unref(context->cpus);
    intern_table_free(context->processes);
}

static TickRate read_rate(Cursor body)
{
    TickRate rate = {.shift = cursor_u64(&body) % 64};
    rate.multiplier = cursor_u64(&body);
    rate.zero = cursor_u64(&body);
    if (body.overrun)
        return (TickRate){0};
    rate.cycles = cursor_u64(&body);
    rate.mask = cursor_u64(&body);
    cursor_u8(&body);
    rate.wraps = cursor_u8(&body);
    return rate;
}

static void add_thread(TraceContext *context, ThreadId thread)
{
    *(i32 *)intern(context->processes, &thread.tid, sizeof thread.tid) = thread.pid;
}

static void switch_in(TraceContext *context, const Sample *trailer, ThreadId thread)
{
    add_thread(context, thread);
    if ((u32)trailer->cpu >= MOST_CPUS)
        return;
    CpuSwitches *cpu = ARRAY_SLOT(CpuSwitches, context->cpus, (u32)trailer->cpu);
    GArray *switches = cpu->switches = cpu->switches ?: ARRAY_OF(SwitchIn);
    const SwitchIn *last =
        switches->len ? &g_array_index(switches, SwitchIn, switches->len - 1) : NULL;
    /* A thread's trace starts a little before its record, and ends a little after the other. */
    const u64 since =
        trailer->time - (cpu->left_at ? time_between(cpu->left_at, trailer->time) / 2 : 0);
    if (!last || (last->since <= since && (cpu->left_at || last->thread.tid != thread.tid)))
        ARRAY_ADD(SwitchIn, switches, .since = since, .thread = thread);
    cpu->left_at = 0;
}

void trace_context_observe(TraceContext *context, const Record *record)
{
    Cursor body = record_body(record);
    const u32 type = record->type;
    if (type == RECORD_TIME_CONV)
        context->rate = read_rate(body);
    if (type >= RECORD_ATTR || type == PERF_RECORD_SAMPLE || !context->header->events->len)
        return;
    Sample trailer;
    sample_decode_trailer(record, event_of_record(context->header, record), &trailer);
    context->latest = MAX(context->latest, trailer.time);
    const bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    const i32 pid = (i32)cursor_u32(&body), second = (i32)cursor_u32(&body),
              third = (i32)cursor_u32(&body);
    if (type == PERF_RECORD_ITRACE_START || (type == PERF_RECORD_SWITCH_CPU_WIDE && leaves))
        switch_in(context, &trailer, (ThreadId){.pid = pid, .tid = second});
    else if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) && !leaves)
        switch_in(context, &trailer, (ThreadId){.pid = trailer.pid, .tid = trailer.tid});
    else if (type == PERF_RECORD_SWITCH && (u32)trailer.cpu < context->cpus->len)
        g_array_index(context->cpus, CpuSwitches, trailer.cpu).left_at = trailer.time;
    else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK)
        add_thread(context,
                   (ThreadId){.pid = pid, .tid = type == PERF_RECORD_FORK ? third : second});
}

u64 trace_context_find_thread(const TraceContext *context, i32 cpu, u64 time, ThreadId *thread)
{
    const GArray *switches = (u32)cpu < context->cpus->len
                                 ? g_array_index(context->cpus, CpuSwitches, cpu).switches
                                 : NULL;
    if (!switches)
        return UINT64_MAX;
    const size_t next = UPPER_BOUND(SwitchIn, since, switches->data, switches->len, time);
    if (next)
        *thread = g_array_index(switches, SwitchIn, next - 1).thread;
    return next < switches->len ? g_array_index(switches, SwitchIn, next).since : UINT64_MAX;
}

ThreadId trace_context_thread_of(const TraceContext *context, i32 tid)
{
    const i32 *pid = intern_find(context->processes, &tid, sizeof tid);
    return (ThreadId){.pid = pid ? *pid : tid, .tid = tid};
}

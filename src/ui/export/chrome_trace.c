/* The Trace Event format, which Perfetto and Chrome read. Samples that follow one another in the
 * same call become one slice. */
#include "ui/export/formats.h"

#include "fields/place_text.h"
#include "profile/sched/cpu_history.h"
#include "ui/export/trace_events.h"
#include "ui/table/task_cells.h"

enum { MICROSECOND = 1000 };
enum { INNER_SLICE_BUDGET = 200 * MEGABYTE, SLICE_OVERHEAD = 70 }; /* in bytes */

/* In whole microseconds: viewers add durations as floats, so with fractions a call could end after
 * its caller. */
typedef struct {
    u64 start, end;
    const GString *name; /* as JSON */
} Slice;

typedef struct {
    const Conversion *conversion;
    const StackTree *tree;
    GPtrArray *names;      /* as JSON: of each state, and then of each function */
    GPtrArray *task_names; /* as JSON, by task */
    TraceEvents *events;
    u64 shortest;   /* inner slices that are shorter are left out */
    u64 inner_size; /* the estimated bytes of the remaining inner slices */

    /* Of the current thread. */
    GArray *slices;  /* callers first: viewers nest slices of equal length in that order */
    GArray *open;    /* u32: indexes of the slices that have not ended */
    GArray *entered; /* u32: scratch */
    u32 node;
    u64 now;
} TraceWriter;

static void begin_slice(TraceWriter *writer, u32 name)
{
    const Slice slice = {.start = writer->now / MICROSECOND, .name = writer->names->pdata[name]};
    g_array_append_val(writer->open, writer->slices->len);
    g_array_append_val(writer->slices, slice);
}

static void end_slice(TraceWriter *writer)
{
    const u32 depth = writer->open->len - 1, index = g_array_index(writer->open, u32, depth);
    g_array_set_size(writer->open, depth);
    Slice *slice = &g_array_index(writer->slices, Slice, index);
    slice->end = writer->now / MICROSECOND;
    const u64 length = (slice->end - slice->start) * MICROSECOND;
    if (!length || (depth && length < writer->shortest))
        g_array_set_size(writer->slices, index);
    else if (depth)
        writer->inner_size += SLICE_OVERHEAD + slice->name->len;
}

/* Ends the slices of the calls that are not in the stack `node`, and begins those of its new calls.
 * A parent's number is lower than its child's. */
static void move_to(TraceWriter *writer, u32 node)
{
    GArray *entered = g_array_set_size(writer->entered, 0);
    for (u32 from = writer->node, to = node; from != to;) {
        if (to > from) {
            g_array_append_val(entered, to);
            to = stack_tree_node(writer->tree, to).parent;
        } else {
            end_slice(writer);
            from = stack_tree_node(writer->tree, from).parent;
        }
    }
    for (guint i = entered->len; i--;)
        begin_slice(writer,
                    WAIT_KINDS +
                        stack_tree_node(writer->tree, g_array_index(entered, u32, i)).function);
    writer->node = node;
}

/* A sample stands for the time before it. */
static void cut_into_slices(TraceWriter *writer, const HistogramTable *table,
                            const ThreadTimeline *thread)
{
    g_array_set_size(writer->slices, 0);
    writer->now = 0;
    u64 unsampled = 0; /* how long the thread may have run on since its last sample */
    FOR_EACH(TimedSample, sample, thread->samples) {
        const WaitKind state = sample->stack->state;
        const u64 length =
            table_is_of_time(table) ? sample->period : event_interval(table_event(table));
        const u64 start = saturating_subtract(sample->time, length);
        const u64 gap = saturating_subtract(start, writer->now);
        /* Timers fire a little late, which is not a gap. A wait's start is exact. */
        const bool is_contiguous = sample != (TimedSample *)thread->samples->data &&
                                   gap <= (state ? unsampled : length / 2);
        if (!is_contiguous)
            move_to(writer, ROOT_NODE);
        if (!is_contiguous || state)
            writer->now += gap;
        move_to(writer, sample->stack->node);
        if (state)
            begin_slice(writer, state);
        writer->now = sample->time;
        if (state)
            end_slice(writer);
        unsampled = state ? 0 : length;
    }
    move_to(writer, ROOT_NODE);
}

static bool slices_fit(TraceWriter *writer, const HistogramTable *table, const GPtrArray *threads)
{
    writer->inner_size = 0;
    for (guint i = 0; i < threads->len && writer->inner_size <= INNER_SLICE_BUDGET; i++)
        cut_into_slices(writer, table, threads->pdata[i]);
    return writer->inner_size <= INNER_SLICE_BUDGET;
}

static void choose_shortest(TraceWriter *writer, const HistogramTable *table,
                            const GPtrArray *threads)
{
    writer->shortest = writer->conversion->shortest_slice;
    if (writer->shortest != SLICES_THAT_FIT)
        return;
    writer->shortest = 0;
    if (slices_fit(writer, table, threads))
        return;
    /* Start at 1.5 sampling intervals, so that jitter does not decide which slices are kept. */
    writer->shortest =
        MAX(event_interval(table_event(table)) / 2 / MICROSECOND, 1) * 3 * MICROSECOND;
    while (!slices_fit(writer, table, threads) && writer->shortest < UINT64_MAX / 2)
        writer->shortest *= 2;
    writer->conversion->note(
        "note: calls shorter than %" PRIu64 "us are left out, so that viewers can open the trace "
        "(ask for less with --time, --tid, --max-stack or --no-inline, or give --min-slice 0)",
        writer->shortest / MICROSECOND);
}

static void write_slice(TraceWriter *writer, const ThreadTimeline *thread, const Slice *slice)
{
    GString *out = trace_event_begin(writer->events, 'X', thread->pid, thread->tid);
    text_unsigned(out, slice->start, 0);
    text_add(out, ",\"dur\":");
    text_unsigned(out, slice->end - slice->start, 0);
    text_add(out, ",\"name\":");
    text_bytes(out, slice->name->str, slice->name->len);
    trace_event_end(writer->events);
}

static void write_instant(TraceWriter *writer, const HistogramTable *table,
                          const ThreadTimeline *thread, const TimedSample *sample)
{
    const Tally *tally = sample->stack->tally;
    const Function *function = writer->tree->functions->pdata[sample->stack->self];
    const Tracepoint *tracepoint =
        session_tracepoint(writer->conversion->histogram->profile->session, tally->context->event);
    g_autoptr(GString) fields = g_string_new(NULL);
    if (tracepoint)
        tracepoint_print(tracepoint, tally_raw(tally), fields);
    GString *out = trace_event_begin(writer->events, 'i', thread->pid, thread->tid);
    json_text_time(out, sample->time, US_DECIMALS);
    json_text_members(out, json_pack("{ss ss s{ss ss*}}", "s", "t", "name",
                                     table_event(table)->name, "args", "function", function->name,
                                     "fields", tracepoint ? fields->str : NULL));
    trace_event_end(writer->events);
}

static GString *quoted(const char *name)
{
    GString *json = g_string_new(NULL);
    json_text_value(json, json_string(name));
    return json;
}

static void prepare_slices(TraceWriter *writer, const HistogramTable *table,
                           const GPtrArray *threads)
{
    for (WaitKind state = 0; state < WAIT_KINDS; state++)
        g_ptr_array_add(writer->names, quoted(wait_kind_name(state)));
    FOR_EACH_POINTER(Function, function, writer->tree->functions)
        g_ptr_array_add(writer->names, quoted(function->name));
    choose_shortest(writer, table, threads);
}

static void write_table(TraceWriter *writer, const HistogramTable *table, const GPtrArray *threads)
{
    if (table_has_durations(table))
        prepare_slices(writer, table, threads);
    FOR_EACH_POINTER(ThreadTimeline, thread, threads) {
        trace_events_name_thread(writer->events, thread->pid, thread->tid, thread->name);
        if (table_has_durations(table)) {
            cut_into_slices(writer, table, thread);
            FOR_EACH(Slice, slice, writer->slices)
                write_slice(writer, thread, slice);
        } else {
            FOR_EACH(TimedSample, sample, thread->samples)
                write_instant(writer, table, thread, sample);
        }
    }
}

static GString *begin_cpu_event(TraceWriter *writer, char phase, u32 cpu, u64 time)
{
    json_text_time(trace_event_begin(writer->events, phase, CPUS_PID, CPUS_PID + cpu), time,
                   US_DECIMALS);
    return writer->events->out;
}

static void write_cpu_name(TraceWriter *writer, const char *kind, u32 cpu, json_t *name)
{
    json_text_members(begin_cpu_event(writer, 'M', cpu, 0),
                      json_pack("{ss s{so}}", "name", kind, "args", "name", name));
    trace_event_end(writer->events);
}

static const char *task_name(TraceWriter *writer, const Task *task)
{
    GPtrArray *names = writer->task_names;
    g_ptr_array_set_size(names, (int)MAX(names->len, task->number + 1));
    if (!names->pdata[task->number]) {
        g_autoptr(GString) text = g_string_new(NULL);
        task_write(task, text);
        names->pdata[task->number] = g_string_free(quoted(text->str), false);
    }
    return names->pdata[task->number];
}

static void write_cpu_slice(TraceWriter *writer, const CpuSlice *slice)
{
    GString *out = begin_cpu_event(writer, 'X', slice->cpu, slice->start);
    text_add(out, ",\"dur\":");
    json_text_time(out, slice->end - slice->start, US_DECIMALS);
    text_add(out, ",\"name\":");
    text_add(out, task_name(writer, slice->task));
    text_add(out, ",\"args\":{\"tid\":");
    text_signed(out, slice->task->tid, 0);
    if (*slice->end_state.letters)
        g_string_append_printf(out, ",\"end_state\":\"%s\"", slice->end_state.letters);
    if (slice->delay != UNKNOWN_DURATION) {
        text_add(out, ",\"delay_ns\":");
        text_unsigned(out, slice->delay, 0);
    }
    if (slice->wakeup.time) {
        text_add(out, ",\"woken_by\":");
        text_add(out,
                 slice->wakeup.task ? task_name(writer, slice->wakeup.task) : "\"an interrupt\"");
    }
    text_char(out, '}');
    trace_event_end(writer->events);
}

static void write_arrow_end(TraceWriter *writer, char phase, u32 cpu, u64 time, u64 id)
{
    GString *out = begin_cpu_event(writer, phase, cpu, time);
    text_add(out, ",\"name\":\"wakes\",\"cat\":\"sched\",\"bp\":\"e\",\"id\":");
    text_unsigned(out, id, 0);
    trace_event_end(writer->events);
}

/* A row for each CPU, with a slice for each time that a task ran and an arrow for each wake-up. */
static void write_cpus(TraceWriter *writer, const GArray *slices)
{
    g_autoptr(GArray) has_run = ARRAY_OF(bool);  /* by task */
    g_autoptr(GArray) is_named = ARRAY_OF(bool); /* by CPU */
    u64 arrows = 0;
    write_cpu_name(writer, "process_name", 0, json_string("CPUs"));
    FOR_EACH(CpuSlice, slice, slices) {
        if (!*ARRAY_SLOT(bool, is_named, slice->cpu))
            write_cpu_name(writer, "thread_name", slice->cpu, json_sprintf("CPU %u", slice->cpu));
        *ARRAY_SLOT(bool, is_named, slice->cpu) = true;
        write_cpu_slice(writer, slice);
        /* An arrow must start in a slice. */
        if (slice->wakeup.task && *ARRAY_SLOT(bool, has_run, slice->wakeup.task->number)) {
            write_arrow_end(writer, 's', slice->wakeup.cpu, slice->wakeup.time, ++arrows);
            write_arrow_end(writer, 'f', slice->cpu, slice->start + (slice->end > slice->start),
                            arrows);
        }
        *ARRAY_SLOT(bool, has_run, slice->task->number) = true;
    }
}

static void name_free(void *name)
{
    g_string_free(name, true);
}

static void write_chrome_trace(const Conversion *conversion)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(name_free);
    g_autoptr(GPtrArray) task_names = POINTERS_FREED_BY(g_free);
    g_auto(TraceEvents) events;
    trace_events_init(&events, conversion->terminal);
    g_autoptr(GArray) slices = ARRAY_OF(Slice);
    g_autoptr(GArray) open = ARRAY_OF(u32);
    g_autoptr(GArray) entered = ARRAY_OF(u32);
    TraceWriter writer = {.conversion = conversion,
                          .tree = conversion->walk->tree,
                          .names = names,
                          .task_names = task_names,
                          .events = &events,
                          .slices = slices,
                          .open = open,
                          .entered = entered};
    if (conversion->cpu_slices)
        write_cpus(&writer, conversion->cpu_slices);
    FOR_EACH_POINTER(WalkedTable, walked, conversion->walk->tables)
        write_table(&writer, walked->table, walked->threads);
    trace_events_finish(&events, conversion->note, "--time, --tid or --event");
}

const ExportFormat chrome_trace_format = {
    .option = "to-trace",
    .help = "for Perfetto and Chrome",
    .kind = {.name = "a trace for Perfetto", .start = "\\{\"traceEvents\":\\[\\n"},
    .takes_min_slice = true,
    .has_call_timeline = true,
    .capacity = HOLDS_ONE_TRACE,
    .needs = {.needs = NEEDS_RAW, .cpu_history = true},
    .walk = WALK_TREE | WALK_SELF | WALK_TIMELINES,
    .write = write_chrome_trace,
};

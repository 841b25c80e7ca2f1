/* The Trace Event format, which Perfetto and Chrome read. Samples that follow one another in the
 * same call become one slice. */
#include "ui/export/formats.h"

#include "fields/place_text.h"
#include "ui/export/chrome_cpus.h"
#include "ui/export/chrome_event.h"
#include "ui/json_text.h"

enum { MICROSECOND = 1000, MEGABYTE = 1000 * 1000 };
/* In bytes. Chrome's viewer holds a whole trace in one string. */
enum { VIEWER_LIMIT = 256 * MEGABYTE, INNER_SLICE_BUDGET = 200 * MEGABYTE, SLICE_OVERHEAD = 70 };

/* In whole microseconds: readers add lengths as floats, and a fraction could outlast its caller. */
typedef struct {
    u64 start, end;
    const GString *name; /* as JSON */
} Slice;

typedef struct {
    const Conversion *conversion;
    const StackTree *tree;
    GPtrArray *names; /* as JSON: of each state, and then of each function */
    InternTable *named;
    GString *out;
    u64 size;       /* of the events so far */
    u64 shortest;   /* inner slices that are shorter are left out */
    u64 inner_size; /* about what the others will take */

    /* Of the lane in hand. */
    GArray *slices;  /* callers first, which is how readers nest those of equal length */
    GArray *unended; /* u32: their places */
    GArray *entered; /* u32: scratch */
    u32 node;
    u64 now;
} Tracer;

static void begin_slice(Tracer *tracer, u32 name)
{
    const Slice slice = {tracer->now / MICROSECOND, .name = tracer->names->pdata[name]};
    g_array_append_val(tracer->unended, tracer->slices->len);
    g_array_append_val(tracer->slices, slice);
}

static void end_slice(Tracer *tracer)
{
    const u32 depth = tracer->unended->len - 1, place = g_array_index(tracer->unended, u32, depth);
    g_array_set_size(tracer->unended, depth);
    Slice *slice = &g_array_index(tracer->slices, Slice, place);
    slice->end = tracer->now / MICROSECOND;
    const u64 length = (slice->end - slice->start) * MICROSECOND;
    if (!length || (depth && length < tracer->shortest))
        g_array_set_size(tracer->slices, place);
    else if (depth)
        tracer->inner_size += SLICE_OVERHEAD + slice->name->len;
}

/* Ends the slices that `node` is not in, and begins those it is. A parent's number is lower. */
static void move_to(Tracer *tracer, u32 node)
{
    GArray *entered = g_array_set_size(tracer->entered, 0);
    for (u32 from = tracer->node, to = node; from != to;) {
        if (to > from) {
            g_array_append_val(entered, to);
            to = stack_tree_node(tracer->tree, to).parent;
        } else {
            end_slice(tracer);
            from = stack_tree_node(tracer->tree, from).parent;
        }
    }
    for (guint i = entered->len; i--;)
        begin_slice(tracer,
                    WAIT_KINDS +
                        stack_tree_node(tracer->tree, g_array_index(entered, u32, i)).function);
    tracer->node = node;
}

/* A sample stands for the time before it. */
static void cut_into_slices(Tracer *tracer, const Table *table, const ThreadTimeline *thread)
{
    g_array_set_size(tracer->slices, 0);
    tracer->now = 0;
    u64 unsampled = 0; /* how long the thread may have run on since its last sample */
    FOR_EACH(TimedSample, sample, thread->samples) {
        const WaitKind state = sample->stack->state;
        const u64 length =
            table_is_of_time(table) ? sample->period : event_interval(table_event(table));
        const u64 start = sample->time - MIN(length, sample->time);
        const u64 gap = start - MIN(tracer->now, start);
        /* Timers are a little late, which is no gap. A wait's start is exact. */
        const bool follows_on = sample != (TimedSample *)thread->samples->data &&
                                gap <= (state ? unsampled : length / 2);
        if (!follows_on)
            move_to(tracer, ROOT_NODE);
        if (!follows_on || state)
            tracer->now += gap;
        move_to(tracer, sample->stack->node);
        if (state)
            begin_slice(tracer, state);
        tracer->now = sample->time;
        if (state)
            end_slice(tracer);
        unsampled = state ? 0 : length;
    }
    move_to(tracer, ROOT_NODE);
}

static bool slices_fit(Tracer *tracer, const Table *table, const GPtrArray *threads)
{
    tracer->inner_size = 0;
    for (guint i = 0; i < threads->len && tracer->inner_size <= INNER_SLICE_BUDGET; i++)
        cut_into_slices(tracer, table, threads->pdata[i]);
    return tracer->inner_size <= INNER_SLICE_BUDGET;
}

static void choose_shortest(Tracer *tracer, const Table *table, const GPtrArray *threads)
{
    tracer->shortest = tracer->conversion->shortest_slice;
    if (tracer->shortest != SLICES_THAT_FIT)
        return;
    tracer->shortest = 0;
    if (slices_fit(tracer, table, threads))
        return;
    /* Half again as long as one sample, so that jitter does not decide what stays. */
    tracer->shortest =
        MAX(event_interval(table_event(table)) / 2 / MICROSECOND, 1) * 3 * MICROSECOND;
    while (!slices_fit(tracer, table, threads) && tracer->shortest < UINT64_MAX / 2)
        tracer->shortest *= 2;
    tracer->conversion->note(
        "note: calls shorter than %" PRIu64 "us are left out, so that viewers can open the trace "
        "(ask for less with --time, --tid, --max-stack or --no-inline, or give --min-slice 0)",
        tracer->shortest / MICROSECOND);
}

/* Returns where it starts, for end_event. The time is to follow. */
static size_t begin_event(Tracer *tracer, char phase, const ThreadTimeline *thread)
{
    const size_t start = tracer->out->len;
    chrome_event_begin(tracer->out, phase, thread->pid, thread->tid);
    return start;
}

static void end_event(Tracer *tracer, size_t start)
{
    text_char(tracer->out, '}');
    tracer->size += tracer->out->len - start;
    terminal_write_if_full(tracer->conversion->terminal, tracer->out);
}

static void write_slice(Tracer *tracer, const ThreadTimeline *thread, const Slice *slice)
{
    const size_t start = begin_event(tracer, 'X', thread);
    text_unsigned(tracer->out, slice->start, 0);
    text_add(tracer->out, ",\"dur\":");
    text_unsigned(tracer->out, slice->end - slice->start, 0);
    text_add(tracer->out, ",\"name\":");
    text_bytes(tracer->out, slice->name->str, slice->name->len);
    end_event(tracer, start);
}

static void write_instant(Tracer *tracer, const Table *table, const ThreadTimeline *thread,
                          const TimedSample *sample)
{
    const Tally *tally = sample->stack->tally;
    const Function *function = tracer->tree->functions->pdata[sample->stack->self];
    const Tracepoint *tracepoint =
        session_tracepoint(tracer->conversion->histogram->profile->session, tally->context->event);
    g_autoptr(GString) fields = g_string_new(NULL);
    if (tracepoint)
        tracepoint_print(tracepoint, tally->raw, fields);
    const size_t start = begin_event(tracer, 'i', thread);
    json_text_time(tracer->out, sample->time, US_DECIMALS);
    json_text_members(tracer->out,
                      json_pack("{ss ss s{ss ss*}}", "s", "t", "name", table_event(table)->name,
                                "args", "function", function->name, "fields",
                                tracepoint ? fields->str : NULL));
    end_event(tracer, start);
}

/* A thread may be in several tables, and is named in the first. */
static void write_name(Tracer *tracer, const ThreadTimeline *thread, bool of_process)
{
    const i32 key[] = {of_process, thread->pid, of_process ? 0 : thread->tid};
    bool *is_named = intern(tracer->named, key, sizeof key);
    if (*is_named)
        return;
    *is_named = true;
    const size_t start = begin_event(tracer, 'M', thread);
    text_char(tracer->out, '0');
    json_text_members(tracer->out,
                      json_pack("{ss s{ss}}", "name", of_process ? "process_name" : "thread_name",
                                "args", "name", thread->name));
    end_event(tracer, start);
}

static void add_name(Tracer *tracer, const char *name)
{
    GString *json = g_string_new(NULL);
    json_text_value(json, json_string(name));
    g_ptr_array_add(tracer->names, json);
}

static void prepare_slices(Tracer *tracer, const Table *table, const GPtrArray *threads)
{
    for (WaitKind state = 0; state < WAIT_KINDS; state++)
        add_name(tracer, wait_kind_name(state));
    FOR_EACH_POINTER(Function, function, tracer->tree->functions)
        add_name(tracer, function->name);
    choose_shortest(tracer, table, threads);
}

static void write_table(Tracer *tracer, const Table *table, const GPtrArray *threads)
{
    if (table_has_durations(table))
        prepare_slices(tracer, table, threads);
    FOR_EACH_POINTER(ThreadTimeline, thread, threads) {
        write_name(tracer, thread, true);
        write_name(tracer, thread, false);
        if (table_has_durations(table)) {
            cut_into_slices(tracer, table, thread);
            FOR_EACH(Slice, slice, tracer->slices)
                write_slice(tracer, thread, slice);
        } else {
            FOR_EACH(TimedSample, sample, thread->samples)
                write_instant(tracer, table, thread, sample);
        }
    }
}

static void name_free(void *name)
{
    g_string_free(name, true);
}

static void write_chrome_trace(const Conversion *conversion)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(name_free);
    g_autoptr(InternTable) named = intern_table_new(sizeof(bool));
    g_autoptr(GString) out = g_string_new("{\"traceEvents\":[");
    g_autoptr(GArray) slices = ARRAY_OF(Slice);
    g_autoptr(GArray) unended = ARRAY_OF(u32);
    g_autoptr(GArray) entered = ARRAY_OF(u32);
    Tracer tracer = {.conversion = conversion,
                     .tree = conversion->walk->tree,
                     .names = names,
                     .named = named,
                     .out = out,
                     .slices = slices,
                     .unended = unended,
                     .entered = entered};
    if (conversion->cpu_history)
        tracer.size = chrome_cpus_write(conversion->cpu_history, out, conversion->terminal);
    FOR_EACH_POINTER(WalkedTable, walked, conversion->walk->tables)
        write_table(&tracer, walked->table, walked->threads);
    text_add(out, "\n]}\n");
    if (terminal_write(conversion->terminal, out) && tracer.size > VIEWER_LIMIT)
        conversion->note("note: at %" PRIu64 " MB, the trace is more than some viewers can open "
                         "(ask for less with --time, --tid or --event)",
                         tracer.size / MEGABYTE);
}

const ExportFormat chrome_trace_format = {
    .option = "to-trace",
    .help = "for Perfetto and Chrome",
    .kind = {.name = "a trace for Perfetto", .start = "\\{\"traceEvents\":\\[\\n"},
    .takes_min_slice = true,
    .capacity = HOLDS_ONE_TRACE,
    .needs = {.needs = NEEDS_RAW, .stays = true},
    .walk = WALK_TREE | WALK_SELF | WALK_TIMELINES,
    .write = write_chrome_trace,
};

/* The Trace Event format, which Perfetto and Chrome read. Samples that follow one another in the
 * same call become one slice. */
#include "output/formats.h"

#include "analysis/stack_tree.h"
#include "analysis/timeline.h"
#include "field/place_text.h"
#include "output/json_text.h"

enum { US_DECIMALS = 3 };

typedef struct {
    const Conversion *conversion;
    const Profile *profile;
    StackTree *tree;
    u32 *node_of;     /* by tally */
    GPtrArray *names; /* by function: as JSON */
    GString *out;
    bool has_events;

    /* Of the lane in hand. */
    char *thread; /* its members, as JSON */
    u32 open;     /* the node whose slices have begun and not ended */
    u64 now;
} Tracer;

static void begin_event(Tracer *tracer, char phase, u64 time)
{
    terminal_write_if_full(tracer->conversion->terminal, tracer->out);
    text_add(tracer->out, tracer->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    tracer->has_events = true;
    text_char(tracer->out, phase);
    text_add(tracer->out, tracer->thread);
    json_text_time(tracer->out, time, US_DECIMALS);
}

static void write_whole_event(Tracer *tracer, char phase, u64 time, json_t *members)
{
    begin_event(tracer, phase, time);
    json_text_members(tracer->out, members);
    text_char(tracer->out, '}');
}

static const char *name_of(Tracer *tracer, u32 node)
{
    const Function *function = stack_tree_function(tracer->tree, node);
    g_ptr_array_set_size(tracer->names, (int)tracer->tree->functions->len);
    if (!tracer->names->pdata[function->number]) {
        GString *text = g_string_new(NULL);
        json_text_value(text, json_string(function->name));
        tracer->names->pdata[function->number] = g_string_free(text, false);
    }
    return tracer->names->pdata[function->number];
}

/* Ends the slices that `node` is not in, and begins those that it is. A parent's number is lower.
 */
static void move_to(Tracer *tracer, u32 node)
{
    g_autoptr(GArray) entered = ARRAY_OF(u32);
    for (u32 from = tracer->open, to = node; from != to;) {
        if (to > from) {
            g_array_append_val(entered, to);
            to = stack_tree_node(tracer->tree, to).parent;
            continue;
        }
        begin_event(tracer, 'E', tracer->now);
        text_char(tracer->out, '}');
        from = stack_tree_node(tracer->tree, from).parent;
    }
    for (guint i = entered->len; i--;) {
        begin_event(tracer, 'B', tracer->now);
        text_add(tracer->out, ",\"name\":");
        text_add(tracer->out, name_of(tracer, g_array_index(entered, u32, i)));
        text_char(tracer->out, '}');
    }
    tracer->open = node;
}

/* A sample stands for the time before it. One that is late by under half of that leaves no gap. */
static void add_slices(Tracer *tracer, const Hit *hit, u64 length)
{
    const WaitKind state = event_wait_kind(profile_event(tracer->profile, hit->tally));
    const u64 start = hit->time - MIN(length, hit->time);
    if (start > tracer->now + (state ? 0 : length / 2)) {
        if (!state)
            move_to(tracer, ROOT_NODE);
        tracer->now = start;
    }
    move_to(tracer, tracer->node_of[hit->tally->number]);
    if (state)
        write_whole_event(tracer, 'B', tracer->now,
                          json_pack("{ss}", "name", wait_kind_name(state)));
    tracer->now = hit->time;
    if (state) {
        begin_event(tracer, 'E', tracer->now);
        text_char(tracer->out, '}');
    }
}

static void add_instant(Tracer *tracer, const Hit *hit)
{
    const Tally *tally = hit->tally;
    const Tracepoint *tracepoint =
        session_tracepoint(tracer->profile->session, tally->context->event);
    g_autoptr(GString) fields = g_string_new(NULL);
    if (tracepoint)
        tracepoint_print(tracepoint, tally->raw, fields);
    write_whole_event(tracer, 'i', hit->time,
                      json_pack("{ss ss s{ss ss*}}", "s", "t", "name",
                                profile_event(tracer->profile, tally)->name, "args", "function",
                                stack_tree_function_at(tracer->tree, tally->places[0])->name,
                                "fields", tracepoint ? fields->str : NULL));
}

static bool has_lengths(const Table *table)
{
    return table_is_of_time(table) || event_interval(table_event(table));
}

static void write_lane(Tracer *tracer, const Table *table, const Lane *lane)
{
    g_autofree char *thread =
        g_strdup_printf("\",\"pid\":%d,\"tid\":%d,\"ts\":", lane->pid, lane->tid);
    tracer->thread = thread;
    tracer->now = 0;
    if (lane->process == lane)
        write_whole_event(
            tracer, 'M', 0,
            json_pack("{ss s{ss}}", "name", "process_name", "args", "name", lane->name));
    write_whole_event(tracer, 'M', 0,
                      json_pack("{ss s{ss}}", "name", "thread_name", "args", "name", lane->name));
    FOR_EACH(Hit, hit, lane->hits) {
        if (has_lengths(table))
            add_slices(tracer, hit,
                       table_is_of_time(table) ? hit->period : event_interval(table_event(table)));
        else
            add_instant(tracer, hit);
    }
    move_to(tracer, ROOT_NODE);
    tracer->thread = NULL;
}

/* A thread has room for the slices of one event, and for the instants of any number. */
static const Table *sliced_table(const Conversion *conversion)
{
    FOR_EACH_POINTER(Table, table, conversion->histogram->tables)
        if (has_lengths(table) && conversion->has_other_tables)
            return table;
    return conversion->table;
}

void chrome_trace_write(const Conversion *conversion)
{
    const Profile *profile = conversion->histogram->profile;
    g_autoptr(StackTree) tree = stack_tree_new(profile, (TreeShape){0});
    g_autofree u32 *node_of = g_new(u32, profile->tallies->len);
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(g_free);
    g_autoptr(GString) out = g_string_new("{\"traceEvents\":[");
    Tracer tracer = {conversion, profile, tree, node_of, names, out};
    FOR_EACH_POINTER(Table, table, conversion->histogram->tables) {
        if (table != sliced_table(conversion) &&
            (has_lengths(table) || !conversion->has_other_tables))
            continue;
        FOR_EACH_POINTER(Tally, tally, table->tallies)
            node_of[tally->number] = stack_tree_add(tree, tally);
        g_autoptr(GPtrArray) lanes = timeline_new(profile, table);
        FOR_EACH_POINTER(Lane, lane, lanes)
            write_lane(&tracer, table, lane);
    }
    text_add(out, "\n]}\n");
    terminal_write(conversion->terminal, out);
}

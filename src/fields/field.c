#include "fields/field.h"

#include "base/text.h"
#include "fields/memory_fields.h"
#include "fields/place_text.h"

static i64 pid_of(const Subject *subject)
{
    return subject->context->pid;
}

static i64 tid_of(const Subject *subject)
{
    return subject->context->tid;
}

static i64 cpu_of(const Subject *subject)
{
    return subject->context->cpu;
}

static i64 time_of(const Subject *subject)
{
    return (i64)subject->context->time;
}

static i64 cycles_of(const Subject *subject)
{
    return subject->context->branch_cycles;
}

static i64 symbol_size_of(const Subject *subject)
{
    const Symbol *symbol = subject->place->scope.symbol;
    return symbol ? (i64)symbol->size : 0;
}

WRITER(write_number_or_dash)
{
    if (field->number(subject))
        text_signed(out, field->number(subject), 0);
    else
        text_char(out, '-');
}

WRITER(write_comm)
{
    comm_write(subject->context->comm, subject->context->tid, out);
}

WRITER(write_task)
{
    text_signed(out, field->number(subject), 7);
    text_char(out, ':');
    write_comm(field, subject, style, out);
}

WRITER(write_cpu)
{
    g_string_append_printf(out, "%.3d", subject->context->cpu);
}

WRITER(write_time)
{
    text_time(out, subject->context->time, 0, style->nanoseconds);
}

WRITER(write_state)
{
    text_add(out, wait_kind_name(event_wait_kind(subject->event)));
}

WRITER(write_dso)
{
    text_add(out, place_binary_name(field_place(field, subject)));
}

static void write_place(const Place *place, const FieldStyle *style, bool with_offset, GString *out)
{
    const Symbol *symbol = place->scope.symbol;
    place_write_mode(place, style->is_bare, out);
    if (!symbol) {
        g_string_append_printf(out, "0x%016" PRIx64,
                               with_offset ? frame_shown_offset(place->frame)
                                           : place_unnamed_offset(place));
        return;
    }
    text_add(out, place_function_name(place));
    if (with_offset && location_function(place->location))
        g_string_append_printf(out, "+0x%" PRIx64, place_symbol_offset(place));
    if (symbol->is_inlined)
        text_add(out, " (inlined)");
}

WRITER(write_symbol)
{
    write_place(field_place(field, subject), style, false, out);
}

WRITER(write_symbol_offset)
{
    write_place(field_place(field, subject), style, true, out);
}

WRITER(write_line)
{
    place_write_line(field_place(field, subject), style->full_source_path, out);
}

WRITER(write_file)
{
    place_write_file(subject->place, style->full_source_path, out);
}

WRITER(write_mispredicted)
{
    u16 flags = subject->context->branch_flags;
    text_add(out, flags & BRANCH_MISPREDICTED ? "Y" : flags & BRANCH_PREDICTED ? "N" : "N/A");
}

WRITER(write_in_transaction)
{
    text_char(out, subject->context->branch_flags & BRANCH_IN_TRANSACTION ? 'T' : '.');
}

WRITER(write_aborted)
{
    text_char(out, subject->context->branch_flags & BRANCH_ABORTED ? 'A' : '.');
}

WRITER(write_trace)
{
    if (subject->tracepoint)
        tracepoint_print(subject->tracepoint, subject->raw, out);
    else
        text_add(out, "N/A");
}

WRITER(write_trace_field)
{
    if (subject->context->event == field->event)
        tracepoint_print_field(subject->tracepoint, field->trace_field, subject->raw, out);
}

WRITER(write_raw_trace_field)
{
    if (subject->context->event == field->event)
        trace_field_print(field->trace_field, subject->raw, out);
}

#define SYMBOL \
    .detail = DETAIL_SYMBOLS, .write = write_symbol, .write_identity = place_write_function_identity
#define SYMBOL_OFFSET .detail = DETAIL_SYMBOLS, .write = write_symbol_offset
#define LINE .detail = DETAIL_SYMBOLS | DETAIL_LINES, .write = write_line
#define SOURCE .needs = NEEDS_BRANCH
#define TARGET .needs = NEEDS_BRANCH, .is_of_target = true

static const Field fields[] = {
    {"overhead_children", "Children", .metric = METRIC_CHILDREN},
    {"overhead", "Overhead", .metric = METRIC_SELF},
    {"overhead_sys", "sys", .metric = METRIC_KERNEL},
    {"overhead_us", "usr", .metric = METRIC_USER},
    {"sample", "Samples", .metric = METRIC_SAMPLES},
    {"period", "Period", .metric = METRIC_PERIOD},

    {"comm", "Command", .needs = NEEDS_COMM, .write = write_comm},
    /* perf's "pid" is the thread's id. Its "tgid" is what everyone else calls a pid. */
    {"pid", "    Pid:Command", .needs = NEEDS_COMM | NEEDS_TID, .write = write_task,
     .number = tid_of},
    {"tid", "    Tid:Command", .needs = NEEDS_COMM | NEEDS_TID, .write = write_task,
     .number = tid_of},
    {"tgid", "   Tgid:Command", .needs = NEEDS_COMM | NEEDS_PID, .write = write_task,
     .number = pid_of},
    {"cpu", "CPU", .needs = NEEDS_CPU, .write = write_cpu, .number = cpu_of},
    {"time", "Time", .needs = NEEDS_TIME, .write = write_time, .number = time_of},
    {"dso", "Shared Object", .write = write_dso},
    {"symbol", "Symbol", SYMBOL},
    {"symoff", "Symbol Offset", SYMBOL_OFFSET},
    {"symbol_size", "Symbol size", .detail = DETAIL_SYMBOLS, .is_right_aligned = true,
     .write = write_number_or_dash, .number = symbol_size_of},
    {"srcline", "Source:Line", LINE},
    {"srcfile", "Source File", .detail = DETAIL_LINES, .write = write_file},
    {"state", "State", .write = write_state},
    {"trace", "Trace output", .needs = NEEDS_RAW, .write = write_trace},

    {"dso_from", "Source Shared Object", SOURCE, .write = write_dso},
    {"dso_to", "Target Shared Object", TARGET, .write = write_dso},
    {"symbol_from", "Source Symbol", SOURCE, SYMBOL},
    {"symbol_to", "Target Symbol", TARGET, SYMBOL},
    {"addr_from", "Source Address", SOURCE, SYMBOL_OFFSET},
    {"addr_to", "Target Address", TARGET, SYMBOL_OFFSET},
    {"srcline_from", "From Source:Line", SOURCE, LINE},
    {"srcline_to", "To Source:Line", TARGET, LINE},
    {"mispredict", "Branch Mispredicted", SOURCE, .write = write_mispredicted},
    {"in_tx", "Branch in transaction", SOURCE, .write = write_in_transaction},
    {"abort", "Transaction abort", SOURCE, .write = write_aborted},
    {"cycles", "Basic Block Cycles", SOURCE, .write = write_number_or_dash, .number = cycles_of},
    {0},
};

/* Every field in turn, from the first of those above; then NULL. */
static const Field *field_after(const Field *field)
{
    return field[1].name                                ? field + 1
           : field == &fields[G_N_ELEMENTS(fields) - 2] ? memory_fields
                                                        : NULL;
}

/* As in perf, any start of a name will do: "sym" is "symbol". */
const Field *field_named(const char *name)
{
    const Field *shortened = NULL;
    for (const Field *field = fields; field; field = field_after(field)) {
        if (g_ascii_strcasecmp(field->name, name) == 0)
            return field;
        if (!shortened && *name && g_ascii_strncasecmp(field->name, name, strlen(name)) == 0)
            shortened = field;
    }
    return shortened && shortened->metric == METRIC_CHILDREN && !strchr(name, '_')
               ? field_for_metric(METRIC_SELF)
               : shortened;
}

const Field *field_for_metric(Metric metric)
{
    return &fields[metric - METRIC_CHILDREN];
}

Field field_for_trace_field(u32 event, const TraceField *trace_field, bool is_raw)
{
    return (Field){
        trace_field->name,
        trace_field->name,
        .needs = NEEDS_RAW,
        .is_right_aligned = true,
        .write = is_raw ? write_raw_trace_field : write_trace_field,
        .trace_field = trace_field,
        .event = event,
    };
}

char *field_names(void)
{
    GString *names = g_string_new(NULL);
    for (const Field *field = fields; field; field = field_after(field))
        g_string_append_printf(names, names->len ? ", %s" : "%s", field->name);
    return g_string_free(names, false);
}

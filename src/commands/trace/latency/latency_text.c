#include "commands/trace/latency/latency_text.h"

#include "base/text.h"
#include "commands/trace/latency/latency_probes.h"
#include "commands/trace/latency/slow_stacks.h"
#include "ui/table/printer.h"

enum { BAR_WIDTH = 40, MOST_LINES = 40 };
enum { SHORT_CALL_NS = 20000, USUAL_HIT_NS = 5000, HITS_OF_TAIL_CALLS = 4 };

typedef struct {
    guint rows, detailed; /* how many functions are in the table, and how many have details */
    guint stacks, callers, ranges; /* in each one's details */
} Room;

/* The first that fits in MOST_LINES is taken. The last always does. */
static const Room rooms[] = {{12, 3, 1, 4, 3}, {12, 2, 1, 5, 6}, {12, 2, 1, 4, 3}, {12, 1, 3, 6, 8},
                             {12, 1, 1, 5, 4}, {8, 1, 1, 5, 4},  {5, 1, 1, 5, 4},  {3, 1, 1, 4, 3}};

static void G_GNUC_PRINTF(3, 4) note(const char *name, GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    latency_write_name(name, out);
    text_add(out, ": ");
    g_string_append_vprintf(out, format, arguments);
    text_char(out, '\n');
    va_end(arguments);
}

static void write_omissions(const TimedFunction *function, u64 lost, GString *out)
{
    const char *name = function->name;
    const u64 unfinished = function->unfinished, unstarted = function->unstarted,
              untimed = unfinished + unstarted + function->discarded;
    if (function->inlined_places)
        note(name, out, "inlined in %u place%s, whose calls are not seen", function->inlined_places,
             plural(function->inlined_places));
    else if (function->is_split)
        note(name, out, "the compiler split it, and calls that inline its start are not seen");
    if (lost && untimed) {
        note(name, out, "%" PRIu64 " start%s or end%s could not be paired", untimed,
             plural(untimed), plural(untimed));
        return;
    }
    if (unfinished)
        note(name, out, "%" PRIu64 " call%s not timed: still running at the end%s%s", unfinished,
             plural(unfinished),
             function->kind == TIMED_USER ? ", or left by an exception or longjmp" : "",
             function->may_escape ? ",\n  or by a tail call that perch cannot follow" : "");
    if (unstarted)
        note(name, out, "%" PRIu64 " call%s not timed: begun before the trace, or before a fork",
             unstarted, plural(unstarted));
}

/* Says so if the probes that were hit within its calls may be a tenth of their time. */
static void write_inner_hits(const TimedFunction *function, GString *out)
{
    const Stats *stats = &function->durations.stats;
    const u64 hits = function->inner_hits;
    if (stats->count && hits > HITS_OF_TAIL_CALLS * stats->count &&
        hits * USUAL_HIT_NS > stats->total / 10)
        note(function->name, out,
             "times are too high, by the cost of %" PRIu64 " probe hits inside the average call",
             hits / stats->count);
}

static void write_caller(const Caller *caller, GString *out)
{
    const Scope *scope = &caller->scope;
    text_add(out, "    ");
    if (caller->folded) {
        g_string_append_printf(out, "... %u frame%s", caller->folded, plural(caller->folded));
    } else if (caller->is_cut) {
        text_add(out, "... the stack is cut here");
    } else {
        latency_write_name(scope->symbol ? scope->symbol->name : "[unknown]", out);
        g_autofree char *file =
            scope->line && scope->file ? g_path_get_basename(scope->file) : NULL;
        text_add(out, "  ");
        text_untrusted(out, file ?: caller->binary);
        if (file)
            g_string_append_printf(out, ":%u", scope->line);
        text_add(out, caller->repeats ? "  (recursive)" : "");
    }
    text_char(out, '\n');
}

static void write_stack(const SlowStack *stack, GString *out)
{
    const TimedCall *longest = stack->calls->pdata[0];
    g_string_append_printf(out, "  %u call%s", stack->calls->len, plural(stack->calls->len));
    if (stack->calls->len > 1) {
        text_duration_in_words(g_string_append(out, ", median "), slow_stack_median(stack));
        text_duration_in_words(g_string_append(out, ", total "), stack->total);
    }
    text_duration_in_words(g_string_append(out, stack->calls->len > 1 ? ", max " : " of "),
                           longest->duration);
    text_untrusted(g_string_append(out, " in "), longest->comm ?: "[unknown]");
    g_string_append_printf(out, "/%d\n", ABS(longest->tid));
    FOR_EACH(Caller, caller, stack->callers)
        write_caller(caller, out);
}

static void write_slow_calls(const LatencyResult *result, const TimedFunction *function, Room room,
                             GString *out)
{
    g_autoptr(GPtrArray) stacks =
        slow_stacks_new(function, result->catalog, result->most_callers ?: room.callers);
    latency_write_name(function->name, g_string_append_c(out, '\n'));
    g_string_append_printf(out, ": %u of %" PRIu64 " call%s took ", function->slowest->len,
                           function->durations.stats.count,
                           plural(function->durations.stats.count));
    text_duration_in_words(out, function->least_kept);
    text_add(out, " or more\n");
    u64 other_total = 0;
    guint other_calls = 0;
    for (guint i = 0; i < stacks->len; i++) {
        const SlowStack *stack = stacks->pdata[i];
        if (i < room.stacks)
            write_stack(stack, out);
        other_calls += i < room.stacks ? 0 : stack->calls->len;
        other_total += i < room.stacks ? 0 : stack->total;
    }
    if (!other_calls)
        return;
    g_string_append_printf(out, "  %u call%s from %u other stack%s, total ", other_calls,
                           plural(other_calls), stacks->len - room.stacks,
                           plural(stacks->len - room.stacks));
    text_duration_in_words(out, other_total);
    text_char(out, '\n');
}

/* A bar is never empty for a count that is not 0, as the rare calls are the point. */
static void write_histogram(const Durations *durations, guint most, TableOutput *output)
{
    enum { FROM, BELOW, CALLS, BAR };
    static const TableColumn parts[] = {[FROM] = {"", NULL, 11, COLUMN_DURATION},
                                        [BELOW] = {"", NULL, 9, COLUMN_DURATION, .gap = " to "},
                                        [CALLS] = {"", NULL, 9},
                                        [BAR] = {"", NULL, -1}};
    g_autoptr(GArray) ranges = durations_histogram(durations, most);
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.trims_lines = true});
    printer_add_columns(printer, parts, G_N_ELEMENTS(parts));
    u64 largest = 1;
    FOR_EACH(DurationRange, range, ranges)
        largest = MAX(largest, range->count);
    FOR_EACH(DurationRange, range, ranges) {
        printer_set_unsigned(printer, FROM, range->from);
        printer_set_unsigned(printer, BELOW, range->below);
        printer_set_unsigned(printer, CALLS, range->count);
        text_repeat(printer_compose(printer, BAR), '#',
                    (i64)((range->count * BAR_WIDTH + largest - 1) / largest));
        printer_write_row(printer);
    }
}

static bool has_short_probed_calls(const GPtrArray *functions)
{
    FOR_EACH_POINTER(TimedFunction, function, functions)
        if (function->kind == TIMED_USER && function->durations.stats.count &&
            durations_percentile(&function->durations, 50) < SHORT_CALL_NS)
            return true;
    return false;
}

static void write_notes(const LatencyResult *result, guint rows, GString *out)
{
    const GPtrArray *functions = result->functions;
    bool has_escaped = false;
    if (!functions->len)
        text_add(out, "None of them was called\n");
    if (result->lost)
        g_string_append_printf(out,
                               "%" PRIu64 " events were lost, so calls are missing (give a larger "
                               "-m, or --call-graph fp or no)\n",
                               result->lost);
    for (guint i = 0; i < MIN(functions->len, rows); i++) {
        const TimedFunction *function = functions->pdata[i];
        write_omissions(function, result->lost, out);
        write_inner_hits(function, out);
        has_escaped |= function->may_escape && function->unfinished && !result->lost;
    }
    if (has_escaped)
        text_add(out, "For such a tail call, " RETURN_PROBE_ADVICE "\n");
    if (has_short_probed_calls(functions))
        text_add(out, "Times of a few microseconds are largely the probes' own cost\n");
}

/* The functions that were called come first. */
static bool was_called(const LatencyResult *result, guint index)
{
    return index < result->functions->len &&
           ((const TimedFunction *)result->functions->pdata[index])->durations.stats.count;
}

static void write_in(const LatencyResult *result, Room room, GString *out)
{
    TableOutput output = {.out = out};
    latency_write_table(result->functions, room.rows, out);
    write_notes(result, room.rows, out);
    for (guint i = 0; i < room.detailed && was_called(result, i); i++) {
        const TimedFunction *function = result->functions->pdata[i];
        write_slow_calls(result, function, room, out);
        if (room.detailed == 1)
            text_char(out, '\n');
        write_histogram(&function->durations, room.ranges, &output);
    }
}

/* Callers that --max-stack adds take nothing else away. */
static bool suits(LatencyResult result, Room room)
{
    if (room.detailed > 1 && !was_called(&result, room.detailed - 1))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    result.most_callers = MIN(result.most_callers, room.callers);
    write_in(&result, room, text);
    guint lines = 0;
    for (const char *at = text->str; *at; at++)
        lines += *at == '\n';
    return lines <= MOST_LINES;
}

void latency_write_text(const LatencyResult *result, GString *out)
{
    size_t chosen = 0;
    while (chosen + 1 < G_N_ELEMENTS(rooms) && !suits(*result, rooms[chosen]))
        chosen++;
    write_in(result, rooms[chosen], out);
}

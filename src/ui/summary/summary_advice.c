#include "ui/summary/summary_advice.h"

#include "ui/loss_text.h"
#include "ui/summary/hotspot_table.h"
#include "ui/warnings.h"

/* A problem with a smaller share than this would change no conclusion. */
#define LEAST_PROBLEM_PERCENT 5.0
#define LEAST_UNSAMPLED_PERCENT 10.0

/* With this many, a share is mostly within seven points of the truth. */
enum { ENOUGH_SAMPLES = 200, LONGEST_TYPED_NAME = 40 };

/* In nanoseconds, with its wake-up, as measured in a virtual machine. */
enum { COST_OF_SWITCH = 20000, MANY_SWITCHES = 10000 };

static void add_problem(GPtrArray *warnings, const GArray *problems, unsigned kind, u64 whole,
                        const char *what)
{
    const QualityProblem *largest = NULL;
    u64 period = 0;
    FOR_EACH(QualityProblem, problem, problems) {
        if (problem->kind != kind)
            continue;
        largest = largest ?: problem;
        period += problem->period;
    }
    if (!largest || percent_of(period, whole) < LEAST_PROBLEM_PERCENT)
        return;
    g_autofree char *reason = quality_problem_reason(largest);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%.0f%% %s", percent_of(period, whole), what);
    if (largest->binary)
        g_string_append_printf(out, ", %sin %s",
                               largest->period < period - period / 10 ? "most " : "",
                               largest->binary->short_name);
    text_untrusted(g_string_append(out, ": "), reason);
    g_ptr_array_add(warnings, g_string_free(out, false));
}

static void add_time(GPtrArray *warnings, u64 ns, const char *after)
{
    GString *out = g_string_new(NULL);
    text_duration_in_words(out, ns);
    g_ptr_array_add(warnings, g_string_free(g_string_append(out, after), false));
}

static u64 running_time(const Summary *summary)
{
    return (u64)((double)summary->running.period * summary->ns_per_period);
}

static bool lacks_waits(const Summary *summary)
{
    return !summary->has_waits && summary->ns_per_period && summary->command &&
           running_time(summary) < summary->elapsed / 2;
}

static void add_unseen_time(GPtrArray *warnings, const Summary *summary)
{
    const u64 running = running_time(summary);
    char *children = unrecorded_children_warning(summary->usage.unrecorded_time, running);
    if (children)
        g_ptr_array_add(warnings, children);
    if (percent_of(summary->unsampled_time, summary->elapsed) >= LEAST_UNSAMPLED_PERCENT)
        add_time(warnings, summary->unsampled_time,
                 summary->event->attr.flags & ATTR_EXCLUDE_KERNEL
                     ? " of CPU time is in no list, as the kernel was not sampled (record as root, "
                       "without :u)"
                     : " of CPU time is in no list, as when threads end before their first sample, "
                       "or spend it exiting (raise -F, or record with -a)");
    if (summary->switch_count >= MANY_SWITCHES &&
        summary->switch_count * COST_OF_SWITCH > summary->elapsed / 10)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("the program slept %" PRIu64
                            " times, and recording each slowed it and added to its time in the "
                            "kernel (perch record -g leaves out waits, and that cost)",
                            summary->switch_count));
    if (lacks_waits(summary))
        g_ptr_array_add(warnings, g_strdup("the program mostly waited, and the recording has no "
                                           "waits (use perch run, or record --off-cpu)"));
}

/* A flaw in a small part of the time changes nothing. */
static bool running_matters(const Summary *summary)
{
    return summary->running.samples &&
           (!summary->has_waits || summary->running.period >= summary->elapsed / 10);
}

static bool runs_unnamed_python(const Summary *summary)
{
    FOR_EACH(PathCall, call, summary->hot_path)
        if (g_str_has_prefix(call->function->name, "_PyEval_EvalFrame"))
            return !summary->lines->len;
    return false;
}

static void add_flaws_of_running(GPtrArray *warnings, const Summary *summary)
{
    const GArray *problems = summary->running_problems;
    const Weight all = summary->running;
    if (all.samples < ENOUGH_SAMPLES)
        g_ptr_array_add(warnings,
                        g_strdup_printf("with only %" PRIu64
                                        " sample%s, %s (give the program more work, or raise -F)",
                                        all.samples, plural(all.samples),
                                        all.samples < FEWEST_SAMPLES ? "no function can be blamed"
                                                                     : "the shares are rough"));
    add_problem(warnings, problems, PROBLEM_UNNAMED, all.period, "of the samples have no name");
    add_problem(warnings, problems, PROBLEM_CUT, all.period, "of the stacks are cut short");
    add_problem(warnings, problems, PROBLEM_GAP, all.period, "of the stacks lack some callers");
    if (summary->without_lines)
        g_ptr_array_add(warnings, g_strdup_printf("%s has no source lines (build it with -g)",
                                                  summary->without_lines->short_name));
    if (runs_unnamed_python(summary))
        g_ptr_array_add(warnings, g_strdup("these are the interpreter's functions, and not the "
                                           "script's (give Python 3.12 or later -X perf)"));
    if (!attr_has_stacks(&summary->event->attr))
        g_ptr_array_add(warnings, g_strdup("there are no stacks, so time in libraries is not "
                                           "charged to your lines (use perch run, or record -g)"));
}

GPtrArray *summary_warnings(const Summary *summary)
{
    GPtrArray *warnings = POINTERS_FREED_BY(g_free);
    add_unseen_time(warnings, summary);
    g_ptr_array_extend_and_steal(warnings, warnings_list_losses(summary->profile->session));

    if (running_matters(summary))
        add_flaws_of_running(warnings, summary);
    const u64 whole = MAX(summary->wait_period, summary->elapsed);
    add_problem(warnings, summary->wait_problems, PROBLEM_STACKLESS, whole,
                "of the waiting has no stack");
    if (summary->main_activity > ACTIVITY_RUNNABLE)
        add_problem(warnings, summary->wait_problems, PROBLEM_CUT, whole,
                    "of the waiting has its stack cut short");
    return warnings;
}

static void next_command_clear(void *next)
{
    g_free(((NextCommand *)next)->command);
}

typedef struct {
    GArray *commands;
    const char *program, *input; /* `input` is NULL where -i is not needed */
} NextCommands;

static void suggest(const NextCommands *next, const char *words, const char *operand,
                    const char *purpose)
{
    GString *line = g_string_new(NULL);
    text_shell_word(line, next->program);
    g_string_append_printf(line, " %s", words);
    if (next->input)
        text_shell_word(g_string_append(line, " -i "), next->input);
    if (operand)
        text_shell_word(g_string_append(line, *operand == '-' ? " -- " : " "), operand);
    ARRAY_ADD(NextCommand, next->commands, .command = g_string_free(line, false),
              .purpose = purpose);
}

static void suggest_annotation(const NextCommands *next, const Summary *summary)
{
    const Place *place = summary->largest_cost->place;
    const Location *location = place ? place->location : NULL;
    const Symbol *function = location ? location_function(location) : NULL;
    if (function && binary_is_file(location->binary) &&
        strlen(function->name) <= LONGEST_TYPED_NAME)
        suggest(next, attr_has_stacks(&summary->event->attr) ? "annotate --children" : "annotate",
                function->name, "its lines and instructions");
}

static void suggest_closer_look(const NextCommands *next, const Summary *summary)
{
    if (summary->main_activity == ACTIVITY_LOCK)
        suggest(next, "report --locks", NULL, "each lock's waiters and holders");
    else if (summary->main_activity == ACTIVITY_RUNNABLE)
        suggest(&(NextCommands){.commands = next->commands, .program = next->program},
                "top --sort comm", NULL, "who has the CPUs, while it runs");
    else if (summary->path && summary->process_count > 1)
        suggest(next, "report --critical-path", NULL, "what set the elapsed time");
    else if (summary->main_activity == ACTIVITY_RUNNING)
        suggest_annotation(next, summary);
    else if (summary->largest_cost->place)
        suggest(next, "report --wall --sort waker", NULL, "what ended each wait");
}

GArray *summary_next_commands(const Summary *summary, const char *program)
{
    const char *path = reader_path(summary->profile->session->reader);
    const NextCommands next = {.commands = ARRAY_OF(NextCommand),
                               .program = program,
                               .input = str_equal(path, "perf.data") ? NULL : path};
    g_array_set_clear_func(next.commands, next_command_clear);
    if (summary->largest_cost)
        suggest_closer_look(&next, summary);
    if (summary->thread_count || summary->running.samples)
        suggest(&next, "report", NULL, "browse it all, or add --html FILE");
    return next.commands;
}

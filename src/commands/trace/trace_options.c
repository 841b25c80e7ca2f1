#include "commands/trace/trace_options.h"

#include "base/quantity.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"

static bool parse_events(void *target, const char *text, GError **error)
{
    TraceSettings *settings = target;
    g_autofree char *events = syscall_filter_add(&settings->trace.calls, text, error);
    if (events && *events)
        selection_add(&settings->selection,
                      (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(events)});
    return events;
}

static bool parse_faults(void *target, const char *text, GError **error)
{
    TraceSettings *settings = target;
    const bool is_all = g_strcmp0(text, "all") == 0, is_minor = g_strcmp0(text, "min") == 0;
    settings->minor_faults |= is_all || is_minor;
    settings->major_faults |= is_all || g_strcmp0(text, "maj") == 0;
    settings->bare_fault_options += !text;
    return !text || is_all || is_minor || str_equal(text, "maj") ||
           fail(error, ERROR_INVALID, "'%s' is not all, min or maj", text);
}

static bool parse_duration(void *ns, const char *text, GError **error)
{
    char *end;
    const double ms = g_ascii_strtod(text, &end);
    if (end == text || *end)
        return duration_parse(text, ns, NULL) ||
               fail(error, ERROR_INVALID,
                    "'%s' is not a number of milliseconds, or a time such as 50us", text);
    if (!(ms >= 0 && ms < 1e12))
        return fail(error, ERROR_INVALID, "%s milliseconds is out of range", text);
    *(u64 *)ns = (u64)(ms * NS_PER_MS);
    return true;
}

static bool parse_summary_mode(void *target, const char *text, GError **error)
{
    SummaryMode *mode = target;
    *mode = str_equal(text, "total")    ? SUMMARY_TOTAL
            : str_equal(text, "cgroup") ? SUMMARY_BY_CGROUP
                                        : SUMMARY_BY_THREAD;
    return *mode != SUMMARY_BY_THREAD || str_equal(text, "thread") ||
           fail(error, ERROR_INVALID, "'%s' is not thread, total or cgroup", text);
}

static bool parse_stacks(void *target, const char *text, GError **error)
{
    return stack_options_parse(target, text, error);
}

static bool parse_beautifiers(void *uses_print_format, const char *text, GError **error)
{
    *(bool *)uses_print_format = str_equal(text, "libtraceevent");
    return *(bool *)uses_print_format || str_equal(text, "libbeauty") ||
           fail(error, ERROR_INVALID, "'%s' is neither libbeauty nor libtraceevent", text);
}

#define AT(member) offsetof(TraceSettings, member)

const Option trace_options[] = {
    {'e', "event", "LIST", "only these calls, as in open*,read or !futex; and other events", 0,
     parse_events, .complete = complete_events},
    {0, "expr", "LIST", "the same as --event", 0, parse_events},
    {0, "add-events", "LIST", "as --event, but not for -i, --latency or record", AT(added_events),
     option_text},
    {.offset = AT(selection), .include = event_filter_options},
    {0, "latency", "LIST", "time these functions or system calls, and show who made the slow calls",
     AT(latency), option_list},
    {0, "syscalls", NULL, "trace system calls (default, unless only other events are named)",
     AT(traces_calls), option_choice},
    {'F', "pf", "[=KIND]", "also page faults: maj (default), min or all", 0, parse_faults},
    {0, "duration", "MS", "only calls that took at least so long", AT(trace.least_duration),
     parse_duration},
    {0, "failure", NULL, "only calls that failed", AT(trace.only_failures), option_flag},
    {0, "max-events", "N", "stop after N events", AT(trace.most_lines), option_count},
    {.offset = AT(trace.event_switch), .include = event_switch_options},
    {'i', "input", "FILE", "show a recording, and trace nothing", AT(input.session.path),
     option_text},
    {.offset = AT(input), .include = force_options},
    {.offset = AT(record.measurement.target), .include = basic_target_options},
    {.offset = AT(record.measurement), .include = timing_options},
    {0, "filter-pids", "LIST", "leave out these processes", AT(hidden_pids), option_text},
    {'o', "output", "FILE", "write to FILE (default: standard error; with -i, standard output)",
     AT(output), option_text},
    {.include = clobber_options},
    {'s', "summary", NULL, "show only a summary of each thread's calls", AT(only_summary),
     option_flag},
    {'S', "with-summary", NULL, "show the calls, and then the summary", AT(with_summary),
     option_flag},
    {0, "errno-summary", NULL, "a summary, with a count of each error",
     AT(trace.summary.shows_errors), option_flag},
    {0, "summary-mode", "MODE", "a summary for each thread (default) or cgroup, or one total",
     AT(trace.summary_mode), parse_summary_mode},
    {0, "bpf-summary", NULL, "a summary (perch makes it from tracepoints, and runs no BPF)",
     AT(implies_summary), option_flag},
    {0, "max-summary", "N", "a summary, of only N calls", AT(trace.summary.most_rows),
     option_count},
    {0, "sched", NULL, "add each thread's running time to the summary",
     AT(trace.summary.shows_runtime), option_flag},
    {0, "csv", NULL, "print only the summary, as CSV", AT(trace.summary.format), option_flag,
     .mask = TABLE_CSV},
    {0, "json", NULL, "print only the summary, as JSON", AT(trace.summary.format), option_flag,
     .mask = TABLE_JSON},
    {0, "call-graph", "METHOD", "show stacks, by live[,BYTES], fp[,DEPTH], dwarf[,BYTES] or lbr",
     AT(record.sampling.stacks), parse_stacks, .complete = complete_stack_methods},
    {0, "kernel-syscall-graph", NULL, "with the kernel's part of a call's stack",
     AT(trace.shows_kernel_stacks), option_flag},
    {0, "max-stack", "N", "show stacks, of at most N frames", AT(trace.lines.most_frames),
     option_count},
    {0, "min-stack", "N", "show stacks, and only what has at least N frames",
     AT(trace.least_frames), option_count},
    {0, "inline", NULL, "show inlined functions in stacks (default; or --no-inline)",
     AT(input.inlines), option_flag},
    {'T', "time", NULL, "show the clock's time, and not that since the first event",
     AT(trace.lines.shows_full_time), option_flag},
    {0, "comm", NULL, "show each thread's name (default; or --no-comm)", AT(trace.lines.shows_comm),
     option_flag},
    {0, "show-cpu", NULL, "show each event's CPU", AT(trace.lines.shows_cpu), option_flag},
    {0, "libtraceevent_print", NULL, "show tracepoints as their own formats do",
     AT(trace.lines.uses_print_format), option_flag},
    {0, "tracepoint-beautifiers", "NAME", "libtraceevent for that, or libbeauty (default)",
     AT(trace.lines.uses_print_format), parse_beautifiers},
    {0, "bitmask-list", NULL, "show tracepoints' bit masks as lists, such as 0,2-5",
     AT(trace.lines.lists_bitmasks), option_flag},
    {0, "contents", NULL, "copy and show structures and buffers (default, except for record)",
     AT(copies_contents), option_choice},
    {0, "stack-copy", "BYTES", "how much of the stack to copy for them (default: 1024)",
     AT(stack_copy_size), option_count},
    {0, "force-btf", NULL, "show arguments by their types alone, with flags as numbers",
     AT(trace.lines.shows_numbers), option_flag},
    {0, "show-arg-names", NULL, "name the arguments (default; or --no-show-arg-names)",
     AT(trace.lines.shows_names), option_flag},
    {0, "show-zeros", NULL, "show arguments that are 0 too", AT(trace.lines.shows_zeros),
     option_flag},
    {0, "show-prefix", NULL, "show constants' whole names, as MAP_SHARED for SHARED",
     AT(trace.lines.shows_prefixes), option_flag},
    {0, "show-timestamp", NULL, "show when each call began (default; or --no-show-timestamp)",
     AT(trace.lines.shows_time), option_flag},
    {0, "show-duration", NULL, "show how long it took (default; or --no-show-duration)",
     AT(trace.lines.shows_duration), option_flag},
    {0, "args-alignment", "N", "pad a call to N columns before its result (default: 70)",
     AT(trace.lines.call_width), option_number},
    {0, "print-sample", NULL, "also show the sample of each entry and exit",
     AT(trace.shows_samples), option_flag},
    {0, "tool_stats", NULL, "at the end, say how many paths came from the kernel and from /proc",
     AT(trace.shows_tool_stats), option_flag},
    {.offset = AT(record.ring_size), .include = ring_options},
    NO_EFFECT("sort-events", NULL, "events are always in order"),
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    REFUSED(0, "map-dump", "NAME", "perch runs no BPF program of yours (use 'bpftool map dump')"),
    OPTIONS_END,
};

const ConfigKey trace_config_keys[] = {
    {"trace.add_events", "--add-events="},
    {"trace.args_alignment", "--args-alignment="},
    {"trace.no_inherit", .on = "--no-inherit"},
    {"trace.show_arg_names", .off = "--no-show-arg-names"},
    {"trace.show_duration", .off = "--no-show-duration"},
    {"trace.show_prefix", .on = "--show-prefix"},
    {"trace.show_timestamp", .off = "--no-show-timestamp"},
    {"trace.show_zeros", .on = "--show-zeros"},
    {"trace.tracepoint_beautifiers", "--tracepoint-beautifiers="},
    {0},
};

bool trace_options_resolve(Invocation *invocation, TraceSettings *settings, GError **error)
{
    TraceOptions *trace = &settings->trace;
    if (settings->added_events && !settings->input.session.path && !settings->latency->len &&
        !parse_events(settings, settings->added_events, error))
        return false;
    trace->lines.shows_binaries = invocation->verbosity;
    trace->lines.shows_contents = choice_or(settings->copies_contents, true);
    const bool wants_summary =
        settings->implies_summary ||
        invocation_has_any(invocation, "latency errno-summary summary-mode max-summary json csv");
    trace->shows_lines = settings->with_summary || !(settings->only_summary || wants_summary);
    trace->shows_summary =
        !trace->shows_lines || settings->with_summary || trace->summary.shows_runtime;
    trace->hides_calls =
        !choice_or(settings->traces_calls, syscall_filter_is_set(&trace->calls) ||
                                               !selection_has_events(&settings->selection));
    if (!format_options_check(invocation, "with-summary print-sample tool_stats", "", error) ||
        !invocation_allows_only(
            invocation, "latency",
            "pid tid uid all-cpus inherit delay filter-pids duration output clobber "
            "csv json call-graph max-stack inline mmap-pages",
            error) ||
        !invocation_excludes(invocation, "input",
                             "stack-copy add-events probe filter cgroup pf uid all-cpus cpu "
                             "inherit delay control call-graph mmap-pages",
                             error))
        return false;
    if (settings->stack_copy_size && !trace->lines.shows_contents)
        return fail(error, ERROR_INVALID, "--stack-copy and --no-contents cannot be used together");
    if (settings->input.session.path && *invocation->words)
        return fail(error, ERROR_INVALID, "-i and a command cannot be used together");
    return !trace->hides_calls || selection_has_events(&settings->selection) ||
           settings->minor_faults || settings->major_faults || settings->input.session.path ||
           fail(error, ERROR_INVALID, "--no-syscalls leaves nothing to trace (add -e or -F)");
}

/* perf takes -F's value from the next word too, and so do its users. */
bool trace_options_parse(Invocation *invocation, TraceSettings *settings, GError **error)
{
    while (invocation_parse(invocation, settings, error)) {
        char **words = invocation->words;
        if (!*words || !(str_equal(words[-1], "-F") || str_equal(words[-1], "--pf")) ||
            !parse_faults(settings, *words, NULL)) {
            settings->major_faults |= settings->bare_fault_options > 0;
            return true;
        }
        settings->bare_fault_options--;
    }
    return false;
}

#include "base/quantity.h"
#include "cli/memory_guard.h"
#include "cli/preferences.h"
#include "cli/shared_options/annotation_options.h"
#include "cli/shared_options/histogram_options.h"
#include "cli/shared_options/input.h"
#include "cli/shared_options/measuring.h"
#include "cli/shared_options/sampling_options.h"
#include "cli/shared_options/stdio_or_tui.h"
#include "commands/top/symbol_dump.h"
#include "commands/top/top_stdio.h"
#include "kernel/priority.h"
#include "profile/histogram_view.h"
#include "profile/query/query_check.h"
#include "ui/explanation.h"
#include "ui/warnings.h"

#include <unistd.h>

#define DEFAULT_REFRESH (2 * NS_PER_SECOND)

typedef struct {
    Selection selection;
    MeasurementOptions measurement;
    SamplingOptions sampling;
    u64 ring_size;
    Grouping grouping;
    InputSettings input;
    ReportOptions report;
    AnnotationOptions annotation;
    BrowserOptions browser;
    Choice browses;
    u64 priority;
    bool dumps_symbols;
} Settings;

/* Parses record's METHOD[,SIZE] followed by report's LIST. Either may be left out. */
static bool parse_stacks(void *target, const char *text, GError **error)
{
    Settings *settings = target;
    StackOptions *stacks = &settings->sampling.stacks;
    g_auto(GStrv) words = g_strsplit(text ?: "", ",", -1);
    StackOptions named;
    const bool has_method = *words && stack_options_parse(&named, *words, NULL);
    const bool has_size = has_method && words[1] &&
                          g_ascii_string_to_unsigned(words[1], 10, 1, G_MAXUINT64, NULL, NULL);
    g_autofree char *method =
        g_strjoin(",", has_method ? words[0] : "", has_size ? words[1] : NULL, NULL);
    g_autofree char *rest = g_strjoinv(",", words + has_method + has_size);
    stacks->method = stacks->method ?: STACKS_ANY;
    return (!has_method || stack_options_parse(stacks, method, error)) &&
           graph_options_parse(&settings->report.graph, rest, error);
}

static bool parse_delay(void *ns, const char *text, GError **error)
{
    g_autofree char *with_unit =
        g_strconcat(text, *text && g_ascii_isdigit(text[strlen(text) - 1]) ? "s" : "", NULL);
    return duration_parse(with_unit, ns, NULL) ||
           fail(error, ERROR_INVALID,
                "'%s' is not a number of seconds above zero, or a time such as 500ms", text);
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(selection), .include = selection_options},
    {.offset = AT(measurement.target), .include = target_options},
    {.offset = AT(sampling), .include = basic_sampling_options},
    {'g', NULL, NULL, "show call graphs, unwound live: they need no frame pointers", 0,
     parse_stacks},
    {0, "call-graph", "LIST", "the same, with record's METHOD, and then report's LIST", 0,
     parse_stacks, .complete = complete_stack_methods},
    {'d', "delay", "SECONDS", "the time between refreshes (default: 2)", AT(browser.refresh_ns),
     parse_delay},
    {'z', "zero", NULL, "forget samples at each refresh, rather than let them fade",
     AT(browser.zeroes), option_flag},
    {.offset = AT(report), .include = histogram_options},
    {0, "fields", "KEYS", "show these columns; with a leading +, as well as the usual ones",
     AT(report.fields), option_text, .complete = complete_sort_keys},
    {'w', "column-widths", "LIST", "fix the widths of the columns; 0 leaves one free",
     AT(browser.widths), option_widths},
    {'E', "entries", "N", "show only N rows (default for text: a screenful)", AT(report.most_rows),
     option_count},
    {'f', "count-filter", "N", "only rows with at least N samples of their own",
     AT(report.least_samples), option_number},
    {'K', "hide_kernel_symbols", NULL, "leave out samples in the kernel",
     AT(report.zoom.hides_kernel), option_flag},
    {'U', "hide_user_symbols", NULL, "leave out samples in user code", AT(report.zoom.hides_user),
     option_flag},
    {0, "comms", "LIST", "only samples of threads with these names", AT(input.filter.comms),
     option_text},
    {0, "dsos", "LIST", "only samples in these binaries", AT(input.filter.dsos), option_text},
    {0, "symbols", "LIST", "only samples in these functions", AT(input.filter.symbols),
     option_text},
    {0, "sym-annotate", "NAME", "show this function's code, once it has samples",
     AT(browser.first_function), option_text},
    {.offset = AT(annotation), .include = annotation_options},
    {.offset = AT(browser.code_style), .include = code_style_options},
    {.offset = AT(input), .include = naming_options},
    {.offset = AT(input), .include = search_options},
    {.offset = AT(input.session.event_switch), .include = event_switch_options},
    {0, "force", NULL, "read JIT maps that belong to another user", AT(input.session.naming.force),
     option_flag},
    {.offset = AT(browses), .include = stdio_or_tui_options},
    {.offset = AT(sampling), .include = side_band_options},
    {.offset = AT(ring_size), .include = ring_options},
    {0, "overwrite", NULL, "when a buffer is full, lose its oldest samples and not the newest",
     AT(sampling.overwrites), option_flag},
    {.offset = AT(grouping), .include = grouping_options},
    {'r', "realtime", "PRIORITY", "run at this SCHED_FIFO priority", AT(priority), option_count},
    VERBOSE_OPTION("show what the kernel is asked for, and why a name or a stack is missing"),
    {'D', "dump-symtab", NULL, "at the end, list the sampled functions with their addresses",
     AT(dumps_symbols), option_flag},
    {0, "no-bpf-event", NULL, "do not list the BPF programs and trampolines that are loaded",
     AT(sampling.omits_bpf), option_flag},
    NO_EFFECT("proc-map-timeout", "MS", "perch reads every mapping"),
    NO_EFFECT("num-thread-synthesize", "N", "one thread describes the running processes"),
    OPTIONS_END,
};

static bool choose_events(const Invocation *invocation, const Settings *settings, EventList *events,
                          GError **error)
{
    const SamplingOptions *sampling = &settings->sampling;
    if (!measuring_sampled_events(&settings->selection, sampling, events, error))
        return false;
    sampling_substitute_clock(events, message_discard); /* the heading names the event */
    if (!measuring_check_frequency(events->specs, sampling, terminal_say, error) ||
        !sampling_configure(events->specs, sampling, error))
        return false;
    if (invocation->verbosity)
        measuring_show_attrs(events->specs);
    FOR_EACH_POINTER(Event, event, events->specs)
        if (event->attr.sample_type & PERF_SAMPLE_READ)
            return fail(error, ERROR_UNSUPPORTED,
                        "top does not support the modifier S (leave it out, and each event "
                        "is sampled by itself)");
    return true;
}

static char *describe_target(const TargetOptions *target)
{
    return target->pids   ? g_strconcat("target_pid: ", target->pids, NULL)
           : target->tids ? g_strconcat("target_tid: ", target->tids, NULL)
           : target->user ? g_strconcat("uid: ", target->user, NULL)
           : target->cpus ? g_strconcat("all, CPU: ", target->cpus, NULL)
                          : g_strdup_printf("all, %ld CPUs", sysconf(_SC_NPROCESSORS_ONLN));
}

static bool show(Invocation *invocation, Settings *settings, GError **error)
{
    g_auto(EventList) events;
    g_auto(Filter) filter = {0};
    g_auto(Query) query = {0};
    event_list_init(&events);
    if (!choose_events(invocation, settings, &events, error) ||
        (settings->priority && !priority_take_realtime(settings->priority, error)))
        return false;
    memory_guard_start();
    g_autoptr(LiveProfile) live =
        live_profile_open(&settings->measurement,
                          (RingReaderOptions){.sampling = &settings->sampling,
                                              .grouping = settings->grouping,
                                              .ring_size = settings->ring_size},
                          &settings->input.session, &events, error);
    Session *session = live ? live_profile_session(live) : NULL;
    if (!session || !filter_init(&filter, &settings->input.filter, session->header, error) ||
        !query_init(&query, &settings->report, &filter, session, error) ||
        !query_check(&query, session, error))
        return false;
    catalog_set_detail(session->catalog, query.detail);
    live_profile_begin(live, &query.profile);

    BrowserOptions browser = settings->browser;
    browser.query = &query;
    browser.live = live;
    g_autofree char *target = describe_target(&settings->measurement.target);
    if (settings->browses != CHOICE_YES)
        top_stdio_run(&browser, target, &invocation->terminal);
    else if (!browser_run(&browser, error))
        return false;
    if (settings->dumps_symbols)
        symbol_dump_print(live_profile_refresh(live, true), &invocation->terminal);
    if (settings->browses == CHOICE_YES) /* which has shown the warnings */
        return true;
    explain_result(session);
    return warnings_print(session, invocation->is_quiet || invocation->terminal.write_error);
}

static bool complete_options(const Invocation *invocation, Settings *settings, GError **error)
{
    ReportOptions *report = &settings->report;
    if (!measuring_complete_options(invocation, &settings->selection, &settings->measurement,
                                    error))
        return false;
    input_apply_guest_options(invocation, &settings->input);
    settings->input.session.naming.explain = invocation->verbosity ? terminal_say : NULL;
    if (report->has_branch_history && !settings->sampling.branches)
        settings->sampling.branches = PERF_SAMPLE_BRANCH_ANY;
    preferences_choose_stacks(invocation, "top.call-graph", &settings->sampling.stacks);
    measuring_complete_sampling(&settings->measurement, settings->ring_size, &settings->sampling);
    settings->sampling.fields |= PERF_SAMPLE_CPU;
    settings->input.session.naming.wants_jit_inlines = report->inlines = settings->input.inlines;
    settings->browser.starts_in_code = settings->browser.first_function;
    report->usual_keys = "dso,symbol";
    *report = histogram_view_options(*report);
    report->extra_needs.detail |= settings->browser.first_function ? DETAIL_INLINES : 0;
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GArray) widths = ARRAY_OF(int);
    Settings settings = {
        .sampling.clock = CLOCK_MONOTONIC,
        .input = INPUT_DEFAULTS,
        .browser = {.widths = widths,
                    .annotation = &settings.annotation,
                    .refresh_ns = DEFAULT_REFRESH},
    };
    bool is_shown = invocation_parse(invocation, &settings, error) &&
                    stdio_or_tui_apply_graph_type(invocation, &settings.browses,
                                                  &settings.report.graph, error) &&
                    stdio_or_tui_choose(invocation, &settings.browses, "", error) &&
                    complete_options(invocation, &settings, error) &&
                    show(invocation, &settings, error);
    measuring_clear(&settings.selection);
    return is_shown;
}

static const Example examples[] = {
    {"top", "the whole system"},
    {"top -g -p 1234", "one process, with stacks"},
    {0},
};

static const ConfigKey config_keys[] = {
    {"top.children", .on = "--children", .off = "--no-children"},
    {"hist.percentage", "--percentage="},
    {.include = annotation_config_keys},
    {"tui.top", .off = "--stdio"},
    {0},
};

const Command command_top = {
    .name = "top",
    .summary = "Show where the time of the system, or of a process, is going now",
    .options = options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
    .reads_live_binaries = true,
};

#include "cli/live_session.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/measuring.h"
#include "commands/kwork/views.h"
#include "commands/record/record.h"

#define ALL_CLASSES (BIT(WORK_CLASSES) - 1)

static bool parse_classes(void *target, const char *text, GError **error)
{
    KeyList list = {0};
    if (!key_list_parse(&list, text, work_class_names, error))
        return false;
    *(u64 *)target = 0;
    for (unsigned i = 0; i < list.count; i++)
        *(u64 *)target |= BIT(list.keys[i]);
    return true;
}

static bool parse_runtime_order(void *order, const char *text, GError **error)
{
    return key_list_parse(order, text, (const char *[]){"runtime", "max", "count", NULL}, error);
}

static bool parse_delay_order(void *order, const char *text, GError **error)
{
    return key_list_parse(order, text, (const char *[]){"avg", "max", "count", NULL}, error);
}

static bool parse_task_order(void *order, const char *text, GError **error)
{
    return key_list_parse(order, text, (const char *[]){"rate", "runtime", "tid", NULL}, error);
}

#define AT(member) offsetof(KworkSettings, member)

static const Option common_options[] = {
    {'k', "kwork", "LIST", "only these of irq, softirq, workqueue and sched", AT(classes),
     parse_classes},
    {.offset = AT(input), .include = force_options},
    {'D', "dump-raw-trace", NULL, "show every record, in hexadecimal and decoded", AT(input.dumps),
     option_flag},
    OPTIONS_END,
};

static const Option view_options[] = {
    {.include = common_options},
    {.offset = AT(input), .include = file_options},
    {'C', "cpu", "LIST", "only what ran on these CPUs", AT(input.filter.cpus), option_text},
    {'n', "name", "NAME", "only what has this name", AT(name), option_text},
    {.offset = AT(input), .include = event_time_options},
    {'b', "use-bpf", NULL,
     "measure the whole system now, and read no file (perch uses the tracepoints)", AT(is_live),
     option_flag},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

static const Option named_view_options[] = {
    {.include = view_options},
    {0, "kallsyms", "FILE", "take the kernel's symbols from this list",
     AT(input.session.naming.kallsyms), option_existing_path},
    OPTIONS_END,
};

static const Option report_options[] = {
    {.include = named_view_options},
    {'s', "sort", "KEYS", "order by runtime, max or count", AT(order), parse_runtime_order},
    {'S', "with-summary", NULL, "also show the totals", AT(shows_summary), option_flag},
    OPTIONS_END,
};

static const Option latency_options[] = {
    {.include = named_view_options},
    {'s', "sort", "KEYS", "order by avg, max or count", AT(order), parse_delay_order},
    OPTIONS_END,
};

static const Option timehist_options[] = {
    {.include = view_options},
    {'g', "call-graph", NULL, "show where each was raised or queued, or else where it began",
     AT(shows_stacks), option_flag},
    {0, "max-stack", "N", "show N frames (default: 5)", AT(most_frames), option_count},
    {.offset = AT(input), .include = search_options},
    OPTIONS_END,
};

static const Option top_options[] = {
    {.include = view_options},
    {'s', "sort", "KEYS", "order by rate, runtime or tid", AT(order), parse_task_order},
    OPTIONS_END,
};

static bool show_live(Invocation *invocation, KworkSettings *settings, GError **error)
{
    g_auto(EventList) events;
    event_list_init(&events);
    /* Work can be queued from any CPU, so -C only filters. */
    LiveSession live = {.record.measurement.target.all_cpus = true,
                        .events = &events,
                        .input = settings->input,
                        .read = work_view_write,
                        .context = settings};
    if (settings->shows_stacks)
        live.record.sampling =
            (SamplingOptions){.stacks.method = STACKS_FRAME_POINTER, .only_kernel_stacks = true};
    g_autoptr(GPtrArray) tracepoints =
        work_tracepoints(settings->classes | (settings->view->needed & BIT(WORK_SCHED)));
    signals_survive_repeat();
    if (!*invocation->words)
        invocation_notifier(invocation)("measuring until Ctrl-C");
    return measuring_complete_options(invocation, &(Selection){0}, &live.record.measurement,
                                      error) &&
           live_session_add_tracepoints(&events, (const char **)tracepoints->pdata, error) &&
           live_session_run(invocation, &live, error);
}

static bool analyse(Invocation *invocation, const WorkView *view, GError **error)
{
    KworkSettings *settings = invocation->settings;
    if (!invocation_parse(invocation, settings, error) ||
        !format_options_check(invocation, "", "with-summary", error) ||
        !invocation_excludes(invocation, "use-bpf", "input force time dump-raw-trace", error))
        return false;
    settings->view = view;
    settings->classes &= view->classes;
    settings->shows_stacks |= invocation_has_any(invocation, "max-stack");
    g_autofree char *names = work_class_list(view->classes);
    if (!settings->classes)
        return fail_usage(invocation, error, "'perch %s' is only of %s", invocation->command->name,
                          names);
    if (settings->is_live)
        return show_live(invocation, settings, error);
    if (*invocation->words)
        return fail_usage(invocation, error, "a command needs -b");
    g_autoptr(Session) session = input_open(invocation, &settings->input, error);
    return session &&
           (!input_show_preamble(invocation, &settings->input, session) ||
            work_view_write(settings, session, error)) &&
           input_finish(invocation, session);
}

static bool run_report(Invocation *invocation, GError **error)
{
    return analyse(invocation, &work_report, error);
}

static bool run_latency(Invocation *invocation, GError **error)
{
    return analyse(invocation, &work_latency, error);
}

static bool run_timehist(Invocation *invocation, GError **error)
{
    return analyse(invocation, &work_timehist, error);
}

static bool run_top(Invocation *invocation, GError **error)
{
    return analyse(invocation, &work_top, error);
}

static bool run_record(Invocation *invocation, GError **error)
{
    const u64 classes = ((const KworkSettings *)invocation->settings)->classes;
    g_autoptr(GPtrArray) tracepoints = work_tracepoints(classes);
    return record_run_preset(invocation,
                             &(RecordPreset){.tracepoints = (const char **)tracepoints->pdata,
                                             .is_wide = true,
                                             .needs_switch_events = classes & BIT(WORK_SCHED),
                                             .earlier_options = "kwork"},
                             error);
}

static const Command *const subcommands[] = {
    &(const Command){"kwork record", WORKLOAD_OPERANDS,
                     "Record the kernel's work; it takes record's options", record_options,
                     .run = run_record},
    &(const Command){"kwork report", WORKLOAD_OPERANDS, "Show how long each kind of work ran",
                     report_options, .runs_a_command = true, .run = run_report},
    &(const Command){"kwork latency", WORKLOAD_OPERANDS,
                     "Show how long each waited, from being raised or queued", latency_options,
                     .runs_a_command = true, .run = run_latency},
    &(const Command){"kwork timehist", WORKLOAD_OPERANDS, "Show each run", timehist_options,
                     .runs_a_command = true, .run = run_timehist},
    &(const Command){"kwork top", WORKLOAD_OPERANDS,
                     "Show how the CPUs' time divided among tasks and interrupts", top_options,
                     .runs_a_command = true, .run = run_top},
    NULL,
};

static bool run(Invocation *invocation, GError **error)
{
    KworkSettings settings = {.invocation = invocation,
                              .input = INPUT_DEFAULTS,
                              .classes = ALL_CLASSES,
                              .most_frames = 5};
    return invocation_run_subcommand(invocation, &settings, error);
}

static const Example examples[] = {
    {"kwork record sleep 5", "five seconds of the whole system"},
    {"kwork report", "the time in each interrupt handler, softirq and work function"},
    {"kwork report -b sleep 5", "both at once, with no file"},
    {"kwork latency", "how long they waited to run"},
    {"kwork timehist -n NET_RX", "each run of one"},
    {"kwork top", "tasks' CPU time, without the interrupts"},
    {0},
};

const Command command_kwork = {
    .name = "kwork",
    .operands = "SUBCOMMAND",
    .summary = "Record and show the kernel's interrupts, softirqs and workqueues",
    .options = common_options,
    .run = run,
    .subcommands = subcommands,
    .examples = examples,
};

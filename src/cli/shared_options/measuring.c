#include "cli/shared_options/measuring.h"

#include "base/file/file.h"
#include "base/text.h"
#include "probe/marker_events.h"
#include "probe/probe_option.h"
#include "record/rings/ring_sizes.h"
#include "system/tracefs.h"
#include "ui/recording/attr_text.h"

#include <stdio.h>

bool option_events(void *selection, const char *text, G_GNUC_UNUSED GError **error)
{
    selection_add(selection, (SelectionStep){.kind = STEP_EVENTS, .text = text});
    return true;
}

#define STEP_PARSER(name, step_kind)                                                  \
    static bool name(void *selection, const char *text, G_GNUC_UNUSED GError **error) \
    {                                                                                 \
        selection_add(selection, (SelectionStep){.kind = step_kind, .text = text});   \
        return true;                                                                  \
    }

STEP_PARSER(add_libpfm_events, STEP_LIBPFM_EVENTS)
STEP_PARSER(add_probe, STEP_PROBE)
STEP_PARSER(add_filter, STEP_FILTER)
STEP_PARSER(exclude_self, STEP_EXCLUDE_SELF)
STEP_PARSER(add_cgroups, STEP_CGROUPS)

const Option event_filter_options[] = {
    {0, "probe", "SPEC", "a probe that lasts as long as perch: [FILE] POINT [ARGUMENT...]", 0,
     add_probe},
    {0, "filter", "EXPRESSION",
     "only the hits or samples of the last -e's events for which this holds", 0, add_filter},
    {'G', "cgroup", "LIST", "limit the events so far to a cgroup, or each to its own", 0,
     add_cgroups},
    OPTIONS_END,
};

const Option selection_options[] = {
    {'e', "event", "LIST", "the events, which 'perch list' names; may be repeated", 0,
     option_events, .complete = complete_events},
    {0, "pfm-events", "LIST", "events as libpfm4 names them", 0, add_libpfm_events},
    {.include = event_filter_options},
    {0, "exclude-perf", NULL, "no hits of the last -e's tracepoints by perch itself", 0,
     exclude_self},
    {0, "group", NULL, "put all the events in one group", offsetof(Selection, groups_all),
     option_flag},
    {0, "all-user", NULL, "measure only user code", offsetof(Selection, only_user), option_flag},
    {0, "all-kernel", NULL, "measure only the kernel", offsetof(Selection, only_kernel),
     option_flag},
    OPTIONS_END,
};

/* Milliseconds: "500", "-1" for until an order comes, or ranges such as "10-20,30-40". */
static bool parse_delay(void *target, const char *text, GError **error)
{
    Delay *delay = target;
    *delay = (Delay){.starts_off = !str_equal(text, "0")};
    if (!delay->starts_off || str_equal(text, "-1"))
        return true;
    const char *at = text;
    for (u64 previous = 0; g_ascii_isdigit(*at) && delay->toggle_count < MOST_TOGGLES; at++) {
        u64 ms = g_ascii_strtoull(at, (char **)&at, 10);
        if (ms < previous || ms > G_MAXUINT32)
            break;
        delay->toggles[delay->toggle_count++] = (previous = ms) * NS_PER_MS;
        if (!*at)
            return true;
        if (*at != (delay->toggle_count % 2 ? '-' : ','))
            break;
    }
    return fail(
        error, ERROR_INVALID,
        "'%s' is not a number of milliseconds, -1, or up to %d rising ranges such as 10-20,30-40",
        text, MOST_TOGGLES / 2);
}

#define AT(member) offsetof(TargetOptions, member)

const Option basic_target_options[] = {
    {'p', "pid", "LIST", "measure these running processes", AT(pids), option_text},
    {0, "descendants", NULL, "with -p, also their children that are already running, and theirs",
     AT(has_descendants), option_flag},
    {'t', "tid", "LIST", "measure these running threads", AT(tids), option_text},
    {'u', "uid", "USER", "measure all of this user's threads", AT(user), option_text},
    {'a', "all-cpus", NULL, "measure the whole system (default, with no command)", AT(all_cpus),
     option_flag},
    {'C', "cpu", "LIST", "measure these CPUs, such as 0,2-3", AT(cpus), option_text},
    {0, "inherit", NULL, "follow new threads and children (default)", AT(inherit), option_choice},
    OPTIONS_END,
};

const Option target_options[] = {
    {.include = basic_target_options},
    {'i', NULL, NULL, "the same as --no-inherit", AT(inherit), option_choice_no},
    OPTIONS_END,
};

const Option timing_options[] = {
    {'D', "delay", "MS", "start after MS, during ranges such as 10-20, or with -1 when told",
     offsetof(MeasurementOptions, delay), parse_delay},
    {0, "control", "CHANNEL", "take commands from fifo:CTL[,ACK] or fd:CTL[,ACK]",
     offsetof(MeasurementOptions, control), option_text},
    OPTIONS_END,
};

const Option measurement_options[] = {
    {.offset = offsetof(MeasurementOptions, target), .include = target_options},
    {.include = timing_options},
    OPTIONS_END,
};

pid_t measuring_first_task(const MeasurementOptions *options)
{
    return (pid_t)g_ascii_strtoull(options->target.pids ?: options->target.tids ?: "", NULL, 10);
}

char *measuring_program(const MeasurementOptions *options)
{
    const pid_t task = measuring_first_task(options);
    return task                ? g_strdup_printf("/proc/%d/exe", task)
           : *options->command ? g_find_program_in_path(*options->command)
                               : NULL;
}

bool measuring_add_probes(Selection *selection, SelectionStep *step,
                          const MeasurementOptions *options, GError **error)
{
    const bool has_markers = step->kind == STEP_EVENTS && marker_events_may_be_in(step->text);
    if (step->kind != STEP_PROBE && !has_markers)
        return true;
    selection->probes = selection->probes ?: temporary_probes_new();
    g_autofree char *program = measuring_program(options);
    g_autoptr(LoadedFiles) files = loaded_files_new(program, measuring_first_task(options));
    g_autofree char *events =
        has_markers
            ? marker_events_add(selection->probes, step->text, files, options->warn, error)
            : probe_option_add(selection->probes, step->text, program, options->warn, error);
    if (events)
        step->text = g_intern_string(events);
    return events;
}

static void write_group_member(const GPtrArray *specs, const Event *event, GString *out)
{
    const u32 end = event_group_end(specs, event->leader);
    const bool is_grouped = end > event->leader + 1, is_last = end == event->index + 1;
    g_string_append_printf(out, "%s%s%s", is_grouped && event->leader == event->index ? "{" : "",
                           event->name,
                           !is_last     ? ","
                           : is_grouped ? "}\n"
                                        : "\n");
}

static bool list_events(const GPtrArray *specs, const char *flag)
{
    if (flag && !text_list_has("-v -g -F", " ", flag))
        return false;
    const int letter = flag ? flag[1] : 0;
    if (letter == 'v') {
        measuring_show_attrs(specs);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_POINTER(Event, event, specs) {
        if (letter == 'g')
            write_group_member(specs, event, text);
        else if (letter == 'F')
            g_string_append_printf(text, "%s: sample_%s=%" PRIu64 "\n", event->name,
                                   event->attr.flags & ATTR_FREQ ? "freq" : "period",
                                   event->attr.period);
        else
            g_string_append_printf(text, "%s\n", event->name);
    }
    fputs(text->str, stderr);
    return true;
}

bool measuring_complete_options(const Invocation *invocation, Selection *selection,
                                MeasurementOptions *options, GError **error)
{
    TargetOptions *target = &options->target;
    options->command = invocation->words;
    options->warn = invocation_notifier(invocation);
    options->list_events = list_events;
    target->all_cpus |= selection_has_cgroups(selection) && !target->pids && !target->tids;
    selection->wants_guests = invocation->guests && !invocation->guests->hides_guests;
    selection->only_guests = invocation->guests && invocation->guests->hides_host;
    if (selection->steps)
        FOR_EACH(SelectionStep, step, selection->steps)
            if (!measuring_add_probes(selection, step, options, error))
                return false;
    return true;
}

void measuring_clear(Selection *selection)
{
    g_clear_pointer(&selection->probes, temporary_probes_free);
    selection_clear(selection);
}

bool measuring_is_wide(const MeasurementOptions *options)
{
    const TargetOptions *target = &options->target;
    return target->all_cpus || target->cpus ||
           !(*options->command || target->pids || target->tids || target->user);
}

void measuring_complete_sampling(MeasurementOptions *options, u64 ring_size,
                                 SamplingOptions *sampling)
{
    TargetOptions *target = &options->target;
    const bool is_wide = measuring_is_wide(options);
    if (target->tids && !target->pids && !target->inherit)
        target->inherit = CHOICE_NO;
    sampling->fields |= is_wide ? PERF_SAMPLE_CPU : 0;
    sampling->likely_ring_size = ring_sizes_likely(ring_size);
}

bool measuring_sampled_events(const Selection *selection, const SamplingOptions *sampling,
                              EventList *events, GError **error)
{
    return selection_begin(selection, events, error) &&
           (events->specs->len ||
            event_list_parse(events, sampling_default_event(&events->sources, sampling), error)) &&
           selection_finish(selection, events, error);
}

bool measuring_check_frequency(const GPtrArray *specs, const SamplingOptions *sampling,
                               MessageFunction *warn, GError **error)
{
    const u64 limit = sampling_frequency_limit();
    u64 asked = sampling->frequency, wanted = asked;
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        asked = MAX(asked, spec->sampling.frequency);
        wanted = MAX(wanted, sampling_wanted_frequency(spec, sampling));
    }
    if (asked > limit && !warn)
        return fail(error, ERROR_EXHAUSTED,
                    "kernel.perf_event_max_sample_rate allows only %" PRIu64 " Hz", limit);
    if (wanted > limit && warn)
        warn("warning: sampling at %" PRIu64 " Hz, which is kernel.perf_event_max_sample_rate",
             limit);
    return true;
}

const char *measuring_output_path(const char *given)
{
    return given ?: file_is_pipe(STDOUT_FILENO) ? "-" : "perf.data";
}

void measuring_show_attrs(const GPtrArray *specs)
{
    FOR_EACH_POINTER(Event, event, specs) {
        g_autoptr(GString) text = g_string_new(NULL);
        attr_text_write(&event->attr, ": ", text);
        fprintf(stderr, "%s%s: %s\n", event->leader == event->index ? "" : "  ", event->name,
                text->str);
    }
}

char *measuring_find_tracepoints(const char *const *wanted, GError **error)
{
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0)
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; wanted[i]; i++) {
        g_autofree char *name = tracefs_find_first(tracefs, wanted[i]);
        if (name)
            g_string_append_printf(names, i ? ",%s" : "%s", name);
        else if (i == 0)
            return fail_null(error, ERROR_UNSUPPORTED, "this kernel lacks the tracepoint %.*s%s",
                             (int)strcspn(wanted[i], "|"), wanted[i],
                             g_str_has_prefix(wanted[i], "kvm:") ? " (is its kvm module loaded?)"
                                                                 : "");
    }
    return g_strdup(names->str);
}

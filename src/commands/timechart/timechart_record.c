#include "commands/timechart/timechart_record.h"

#include "base/text.h"
#include "cli/shared_options/measuring.h"
#include "commands/record/record.h"
#include "profile/sched/system_history.h"

typedef struct {
    RecordSettings record;
    ChartParts parts;
    bool only_io, has_stacks;
} Settings;

const Option chart_part_options[] = {
    {'P', "power-only", NULL, "only the CPUs, with their idle states and frequencies",
     offsetof(ChartParts, only_power), option_flag},
    {'T', "tasks-only", NULL, "no idle states or frequencies", offsetof(ChartParts, only_tasks),
     option_flag},
    OPTIONS_END,
};

#define AT(member) offsetof(Settings, member)

const Option timechart_record_options[] = {
    {.offset = AT(parts), .include = chart_part_options},
    {'I', "io-only", NULL, "only the system calls that read, write and poll", AT(only_io),
     option_flag},
    {0, "callchain", NULL, "as -g: record stacks, to show where tasks block and wake others",
     AT(has_stacks), option_flag},
    {.offset = AT(record), .include = record_options},
    OPTIONS_END,
};

static bool add_tracepoints(const char *const *wanted, Selection *selection, GError **error)
{
    g_autofree char *names = measuring_find_tracepoints(wanted, error);
    if (names)
        selection_add(selection,
                      (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(names)});
    return names;
}

static bool add_events(const void *context, Selection *selection,
                       G_GNUC_UNUSED RecordOptions *record, GError **error)
{
    /* sched_waking knows the waker, but perf's timechart reads only sched_wakeup. */
    static const char *const of_tasks[] = {"sched:sched_switch", "sched:sched_waking",
                                           "sched:sched_wakeup", "sched:sched_wakeup_new", NULL};
    static const char *const of_power[] = {"power:cpu_idle", "power:cpu_frequency", NULL};
    const Settings *settings = context;
    if (!settings->only_io)
        return (settings->parts.only_power || add_tracepoints(of_tasks, selection, error)) &&
               (settings->parts.only_tasks || add_tracepoints(of_power, selection, error));
    g_autoptr(GPtrArray) of_io = io_tracepoints();
    if (!add_tracepoints((const char **)of_io->pdata, selection, error))
        return false;
    /* Or else each write of the recording would add to it. */
    selection_add(selection, (SelectionStep){.kind = STEP_EXCLUDE_SELF});
    return true;
}

static bool parse_and_record(Invocation *invocation, Settings *settings, GError **error)
{
    FOR_EACH_POINTER(char, given, invocation->given)
        if (!text_list_has("power-only tasks-only", " ", given))
            return fail_usage(invocation, error,
                              "--%s does not come before 'record', whose own options come after it",
                              given);
    if (!invocation_parse(invocation, settings, error))
        return false;
    if (settings->parts.only_power + settings->parts.only_tasks + settings->only_io > 1)
        return fail_usage(invocation, error, "give only one of -P, -T and -I");
    StackOptions *stacks = &settings->record.record.sampling.stacks;
    if (settings->has_stacks)
        stacks->method = stacks->method ?: STACKS_ANY;
    const RecordPreset preset = {.is_wide = true,
                                 .needs_switch_events =
                                     !settings->only_io && !settings->parts.only_power,
                                 .add_events = add_events,
                                 .context = settings};
    return record_run_parsed(invocation, &settings->record, &preset, error);
}

bool timechart_record(Invocation *invocation, GError **error)
{
    Settings settings = {.record = record_default_settings(invocation),
                         .parts = *(const ChartParts *)invocation->settings};
    const bool is_recorded = parse_and_record(invocation, &settings, error);
    measuring_clear(&settings.record.selection);
    return is_recorded;
}

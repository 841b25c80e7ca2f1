#include "cmd/measuring.h"

#include "base/file.h"
#include "output/attr_text.h"

#include <stdio.h>

#define STEP_PARSER(name, step_kind)                                                  \
    static bool name(void *selection, const char *text, G_GNUC_UNUSED GError **error) \
    {                                                                                 \
        selection_add(selection, (SelectionStep){step_kind, text});                   \
        return true;                                                                  \
    }

STEP_PARSER(add_events, STEP_EVENTS)
STEP_PARSER(add_libpfm_events, STEP_LIBPFM_EVENTS)
STEP_PARSER(add_filter, STEP_FILTER)
STEP_PARSER(exclude_self, STEP_EXCLUDE_SELF)
STEP_PARSER(add_cgroups, STEP_CGROUPS)

const Option selection_options[] = {
    {'e', "event", "LIST", "the events, which 'perch list' names; may be repeated", 0, add_events},
    {0, "pfm-events", "LIST", "events as libpfm4 names them", 0, add_libpfm_events},
    {0, "filter", "EXPRESSION", "only hits of the last -e's tracepoints for which this holds", 0,
     add_filter},
    {0, "exclude-perf", NULL, "no hits of the last -e's tracepoints by perch itself", 0,
     exclude_self},
    {0, "group", NULL, "put all the events in one group", offsetof(Selection, groups_all),
     option_flag},
    {0, "all-user", NULL, "measure only user code", offsetof(Selection, only_user), option_flag},
    {0, "all-kernel", NULL, "measure only the kernel", offsetof(Selection, only_kernel),
     option_flag},
    {'G', "cgroup", "LIST", "limit the events so far to a cgroup, or each to its own", 0,
     add_cgroups},
    OPTIONS_END,
};

static bool parse_delay(void *target, const char *text, GError **error)
{
    return delay_parse(text, target, error);
}

static bool forbid(void *choice, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)
{
    *(Choice *)choice = CHOICE_NO;
    return true;
}

#define AT(member) offsetof(WatchOptions, member)

const Option watch_options[] = {
    {'p', "pid", "LIST", "measure these running processes", AT(target.pids), option_text},
    {'t', "tid", "LIST", "measure these running threads", AT(target.tids), option_text},
    {'u', "uid", "USER", "measure all of this user's threads", AT(target.user), option_text},
    {'a', "all-cpus", NULL, "measure the whole system (default, with no command)",
     AT(target.all_cpus), option_flag},
    {'C', "cpu", "LIST", "measure these CPUs, such as 0,2-3", AT(target.cpus), option_text},
    {0, "inherit", NULL, "follow new threads and children (default)", AT(target.inherit),
     option_choice},
    {'i', NULL, NULL, "the same as --no-inherit", AT(target.inherit), forbid},
    {'D', "delay", "MS", "start after MS, during ranges such as 10-20, or with -1 when told",
     AT(delay), parse_delay},
    {0, "control", "CHANNEL", "take orders from fifo:ORDERS[,REPLIES] or fd:N[,M]", AT(control),
     option_text},
    OPTIONS_END,
};

void measuring_settle(const Invocation *invocation, const Selection *selection, bool is_quiet,
                      WatchOptions *options)
{
    TargetOptions *target = &options->target;
    options->command = invocation->words;
    options->tell = is_quiet ? tell_nobody : terminal_say;
    target->all_cpus |= selection_has_cgroups(selection) && !target->pids && !target->tids;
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

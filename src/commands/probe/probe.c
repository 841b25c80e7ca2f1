#include "base/file/file.h"
#include "cli/command.h"
#include "commands/probe/probe_text.h"
#include "probe/persistent.h"
#include "probe/registry.h"
#include "system/tracefs.h"

typedef struct {
    ProbeTargetOptions subject;
    PlanOptions plan;
    GPtrArray *added, *defined, *deleted, *variables;
    const char *lines, *filter;
    bool is_dry, is_quiet, is_verbose, is_json, demangles, with_globals;
} Settings;

static bool parse_optional_filter(void *filter, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)filter = text ?: *(const char **)filter;
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'x', "exec", "FILE", "probe this program or library (default: the kernel)", AT(subject.file),
     option_text},
    {'m', "module", "NAME", "probe this kernel module, which is loaded", AT(subject.module),
     option_text},
    {'k', "vmlinux", "FILE", "the kernel's debug information", AT(subject.vmlinux),
     option_existing_path},
    {0, "target-ns", "PID", "find -x's file as this process would", AT(subject.namespace_pid),
     option_count},
    {'s', "source", "FOLDER", "where the source code is now", AT(plan.source_root),
     option_existing_path},
    {'a', "add", "PROBE", "add a probe; may be repeated", AT(added), option_list},
    {'D', "definition", "PROBE", "only show what the kernel would be told", AT(defined),
     option_list},
    {'d', "del", "PATTERN", "remove the events that fit [GROUP:]EVENT", AT(deleted), option_list},
    {'l', "list", "[=PATTERN]", "list the probes that there are", AT(filter),
     parse_optional_filter},
    {'F', "funcs", "[=PATTERN]", "list functions (default: '!_*')", AT(filter),
     parse_optional_filter},
    {'L', "line", "RANGE", "show which lines of a function or a file can be probed", AT(lines),
     option_text},
    {'V', "vars", "POINT", "list the variables that can be read there", AT(variables), option_list},
    {0, "externs", NULL, "with --vars, global ones too", AT(with_globals), option_flag},
    {0, "filter", "PATTERN", "for --funcs and --vars, such as 'tcp_* & !*_init'", AT(filter),
     option_text},
    {0, "no-inlines", NULL, "leave out a function's inlined copies", AT(subject.skips_inlined),
     option_flag},
    {0, "max-probes", "N", "refuse a probe that has more places (default: 128)",
     AT(plan.most_probes), option_count},
    {'f', "force", NULL, "if an event's name is taken, add a number to it",
     AT(plan.numbers_clashes), option_flag},
    {'n', "dry-run", NULL, "say what would be added or removed, and change nothing", AT(is_dry),
     option_flag},
    {0, "demangle", NULL, "list C++ and Rust names readably (default; or --no-demangle)",
     AT(demangles), option_flag},
    {0, "json", NULL, "with --list, print JSON", AT(is_json), option_flag},
    {'q', "quiet", NULL, "say nothing but errors", AT(is_quiet), option_flag},
    {'v', "verbose", NULL, "also show what the kernel is told", AT(is_verbose), option_flag},
    OPTIONS_END,
};

typedef struct {
    Invocation *invocation;
    Settings *settings;
    GString *out;
    GString *said; /* perf tells of changes on standard error */
} Run;

static bool list(const Run *run, GError **error)
{
    g_autoptr(NameFilter) filter = name_filter_parse(run->settings->filter ?: "*", error);
    auto_fd tracefs = filter ? tracefs_open(error) : -1;
    g_autoptr(GPtrArray) definitions =
        tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (definitions)
        probe_text_write_list(definitions, run->settings->is_json, run->out);
    return definitions;
}

static bool remove_fitting(const Run *run, const char *pattern, GError **error)
{
    const Settings *settings = run->settings;
    g_autoptr(NameFilter) filter = name_filter_parse(pattern, error);
    auto_fd tracefs = filter ? tracefs_open(error) : -1;
    g_autoptr(GPtrArray) definitions =
        tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!definitions)
        return false;
    /* Before adding, it is only to make room. */
    if (!definitions->len && !settings->added->len)
        return fail(error, ERROR_INVALID, "no probe fits '%s' (see 'perch probe --list')", pattern);
    g_autoptr(GPtrArray) removed = POINTERS_FREED_BY(g_free);
    const bool is_done =
        persistent_probes_remove(tracefs, definitions, settings->is_dry, removed, error);
    FOR_EACH_POINTER(char, name, removed)
        g_string_append_printf(run->said, "%s event: %s\n",
                               settings->is_dry ? "Would have removed" : "Removed", name);
    return is_done;
}

static bool remove_each(const Run *run, GError **error)
{
    FOR_EACH_POINTER(char, pattern, run->settings->deleted)
        if (!remove_fitting(run, pattern, error))
            return false;
    return true;
}

static bool plan_each(ProbePlan *plan, const ProbeTarget *subject, const GPtrArray *specs,
                      GError **error)
{
    FOR_EACH_POINTER(char, spec, specs)
        if (!probe_plan_add(plan, subject, spec, error))
            return false;
    return true;
}

static bool add(const Run *run, const ProbeTarget *subject, GError **error)
{
    const Settings *settings = run->settings;
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0 || (!settings->is_dry && !probe_registry_check(tracefs, subject->kind, error)))
        return false;
    g_autoptr(GPtrArray) existing = probe_registry_list(tracefs, error);
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &settings->plan,
                    settings->is_dry && settings->deleted->len ? NULL : existing);
    if (!existing || !plan_each(&plan, subject, settings->added, error))
        return false;
    if (settings->is_verbose)
        probe_text_write_definitions(plan.definitions, run->said);
    if (!settings->is_dry && !persistent_probes_add(tracefs, &plan, error))
        return false;
    probe_text_write_added(plan.definitions, settings->is_dry, run->said);
    return true;
}

static bool define(const Run *run, const ProbeTarget *subject, GError **error)
{
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &run->settings->plan, NULL);
    if (!plan_each(&plan, subject, run->settings->defined, error))
        return false;
    probe_text_write_definitions(plan.definitions, run->out);
    return true;
}

static bool show(const Run *run, const ProbeTarget *subject, GError **error)
{
    const Settings *settings = run->settings;
    if (settings->lines)
        return probe_text_write_lines(subject, settings->lines, settings->plan.source_root,
                                      run->out, error);
    g_autoptr(NameFilter) filter =
        name_filter_parse(settings->filter
                              ?: settings->variables->len ? "!__k???tab_* & !__crc_*"
                                                          : "!_*",
                          error);
    if (!filter)
        return false;
    if (!settings->variables->len)
        probe_text_write_functions(subject, filter, settings->demangles, run->out);
    FOR_EACH_POINTER(char, spec, settings->variables)
        if (!probe_text_write_variables(
                subject, spec,
                &(VariableListing){filter, settings->plan.source_root, settings->with_globals},
                run->out, error))
            return false;
    return true;
}

static bool check(Invocation *invocation, const Settings *settings, GError **error)
{
    static const char *const modes[] = {"list", "funcs", "line", "vars", "definition"};
    bool has_mode = settings->added->len || settings->deleted->len;
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        if (!invocation_excludes(invocation, modes[i],
                                 "add del list funcs line vars definition dry-run force", error))
            return false;
        has_mode |= invocation_has_any(invocation, modes[i]);
    }
    if (!has_mode)
        return fail(error, ERROR_INVALID,
                    "say what to do, as in 'perch probe -x PROGRAM FUNCTION', or --list");
    if (settings->subject.namespace_pid && !settings->subject.file)
        return fail(error, ERROR_INVALID, "--target-ns needs -x");
    if (settings->subject.module && strchr(settings->subject.module, '/'))
        return fail(error, ERROR_INVALID,
                    "-m takes the name of a module that is loaded, and not its file");
    return invocation_excludes(invocation, "exec", "module vmlinux", error) &&
           invocation_excludes(invocation, "quiet", "verbose", error) &&
           invocation_allows_only(invocation, "json", "list filter quiet", error) &&
           invocation_allows_only(
               invocation, "externs",
               "exec module vmlinux target-ns source vars filter no-inlines quiet verbose",
               error) &&
           invocation_excludes(invocation, "filter", "add del definition line", error);
}

/* So that a mistake in what is to be added costs nothing of what it is to replace. */
static bool rehearse(const Settings *settings, const ProbeTarget *subject, GError **error)
{
    PlanOptions quiet = settings->plan;
    quiet.tell = tell_nobody;
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &quiet, NULL);
    return plan_each(&plan, subject, settings->added, error);
}

static bool act(const Run *run, GError **error)
{
    Settings *settings = run->settings;
    if (invocation_has_any(run->invocation, "list"))
        return list(run, error);
    if (settings->deleted->len && !settings->added->len)
        return remove_each(run, error);
    settings->subject.is_offline = settings->defined->len;
    settings->subject.skips_inlined |= invocation_has_any(run->invocation, "funcs");
    g_autoptr(ProbeTarget) subject = probe_target_open(&settings->subject, error);
    if (!subject)
        return false;
    if (!settings->added->len)
        return (settings->defined->len ? define : show)(run, subject, error);
    return (!settings->deleted->len ||
            (rehearse(settings, subject, error) && remove_each(run, error))) &&
           add(run, subject, error);
}

static bool run_with(Invocation *invocation, Settings *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error))
        return false;
    char **words = invocation->words;
    if (*words && **words == '/' && !settings->subject.file && !strchr(*words, ':') &&
        !strchr(*words, ';'))
        settings->subject.file = *words++;
    g_autofree char *spec = *words ? g_strjoinv(" ", words) : NULL;
    if (spec) {
        g_ptr_array_add(settings->added, spec);
        g_ptr_array_add(invocation->given, "add");
    }
    if (!check(invocation, settings, error))
        return invocation_is_wrong(invocation);
    settings->plan.tell = settings->is_quiet ? tell_nobody : terminal_say;
    settings->subject.debuginfod =
        debuginfod_client_new(settings->plan.tell, terminal_progress, &invocation->terminal);
    g_autoptr(GString) out = g_string_new(NULL), said = g_string_new(NULL);
    const bool is_done = act(&(Run){invocation, settings, out, said}, error);
    g_clear_pointer(&settings->subject.debuginfod, debuginfod_client_free);
    if (!settings->is_quiet)
        file_write_all(STDERR_FILENO, said->str, said->len);
    if (is_done && out->len)
        terminal_write(&invocation->terminal, out);
    return is_done;
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new(), defined = g_ptr_array_new(),
                         deleted = g_ptr_array_new(), variables = g_ptr_array_new();
    Settings settings = {.plan.most_probes = USUAL_MOST_PROBES,
                         .added = added,
                         defined,
                         deleted,
                         variables,
                         .demangles = true};
    return run_with(invocation, &settings, error);
}

const Command command_probe = {
    .name = "probe",
    .operands = "[[[GROUP:]EVENT=]POINT [ARGUMENT...]]",
    .summary = "Make events of functions and lines, in programs or the kernel",
    .options = options,
    .run = run,
};

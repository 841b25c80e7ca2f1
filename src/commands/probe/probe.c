#include "base/file/file.h"
#include "cli/command.h"
#include "cli/shared_options/format_options.h"
#include "commands/probe/probe_query.h"
#include "commands/probe/probe_text.h"
#include "probe/description.h"
#include "probe/persistent.h"
#include "probe/registry.h"
#include "system/tracefs.h"

typedef struct {
    ProbeTargetOptions target;
    PlanOptions plan;
    GPtrArray *added, *defined, *deleted, *variables;
    const char *lines, *filter;
    TableFormat format;
    bool is_dry, is_quiet, is_verbose, demangles, with_globals;
} Settings;

static bool parse_optional_filter(void *filter, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)filter = text ?: *(const char **)filter;
    return true;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'x', "exec", "FILE", "probe this program or library (default: the kernel)", AT(target.file),
     option_text},
    {'m', "module", "NAME", "probe this kernel module, which is loaded", AT(target.module),
     option_text},
    {'k', "vmlinux", "FILE", "the kernel's debug information", AT(target.vmlinux),
     option_existing_path},
    {0, "target-ns", "PID", "find -x's file as this process would", AT(target.namespace_pid),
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
    {0, "no-inlines", NULL, "leave out a function's inlined copies", AT(target.skips_inlined),
     option_flag},
    {0, "max-probes", "N", "refuse a probe that has more places (default: 128)",
     AT(plan.most_probes), option_count},
    {'f', "force", NULL, "if an event's name is taken, add a number to it",
     AT(plan.numbers_clashes), option_flag},
    {'n', "dry-run", NULL, "say what would be added or removed, and change nothing", AT(is_dry),
     option_flag},
    {0, "demangle", NULL, "list C++ and Rust names readably (default; or --no-demangle)",
     AT(demangles), option_flag},
    {.offset = AT(format), .include = format_options},
    {'q', "quiet", NULL, "say nothing but errors", AT(is_quiet), option_flag},
    {'v', "verbose", NULL, "also show what the kernel is told", AT(is_verbose), option_flag},
    OPTIONS_END,
};

typedef struct {
    Invocation *invocation;
    Settings *settings;
    GString *out;
    GString *messages; /* perf reports changes on standard error */
} Run;

static bool list(const Run *run, GError **error)
{
    g_autoptr(NameFilter) filter = name_filter_parse(run->settings->filter ?: "*", error);
    auto_fd tracefs = filter ? tracefs_open(error) : -1;
    g_autoptr(GPtrArray) definitions =
        tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!definitions)
        return false;
    g_autoptr(GArray) descriptions = probe_describe(definitions);
    probe_text_write_list(descriptions,
                          &(TableOutput){.format = run->settings->format, .out = run->out});
    return true;
}

static bool remove_matching(const Run *run, const char *pattern, GError **error)
{
    const Settings *settings = run->settings;
    g_autoptr(NameFilter) filter = name_filter_parse(pattern, error);
    auto_fd tracefs = filter ? tracefs_open(error) : -1;
    g_autoptr(GPtrArray) definitions =
        tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!definitions)
        return false;
    /* A deletion before --add only makes room, so it need not match. */
    if (!definitions->len && !settings->added->len)
        return fail(error, ERROR_NOT_FOUND, "no probe fits '%s' (see 'perch probe --list')",
                    pattern);
    g_autoptr(GPtrArray) removed = POINTERS_FREED_BY(g_free);
    const bool is_done =
        persistent_probes_remove(tracefs, definitions, settings->is_dry, removed, error);
    FOR_EACH_POINTER(char, name, removed)
        g_string_append_printf(run->messages, "%s event: %s\n",
                               settings->is_dry ? "Would have removed" : "Removed", name);
    return is_done;
}

static bool remove_each(const Run *run, GError **error)
{
    FOR_EACH_POINTER(char, pattern, run->settings->deleted)
        if (!remove_matching(run, pattern, error))
            return false;
    return true;
}

static bool plan_each(ProbePlan *plan, const ProbeTarget *target, const GPtrArray *specs,
                      GError **error)
{
    FOR_EACH_POINTER(char, spec, specs)
        if (!probe_plan_add(plan, target, spec, error))
            return false;
    return true;
}

static bool add(const Run *run, const ProbeTarget *target, GError **error)
{
    const Settings *settings = run->settings;
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0 || (!settings->is_dry && !probe_registry_check(tracefs, target->kind, error)))
        return false;
    g_autoptr(GPtrArray) existing = probe_registry_list(tracefs, error);
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &settings->plan,
                    settings->is_dry && settings->deleted->len ? NULL : existing);
    if (!existing || !plan_each(&plan, target, settings->added, error))
        return false;
    if (settings->is_verbose)
        probe_text_write_definitions(plan.definitions, run->messages);
    if (!settings->is_dry && !persistent_probes_add(tracefs, &plan, error))
        return false;
    g_autoptr(GArray) descriptions = probe_describe(plan.definitions);
    probe_text_write_added(plan.definitions, descriptions, settings->is_dry, run->messages);
    return true;
}

static bool define(const Run *run, const ProbeTarget *target, GError **error)
{
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &run->settings->plan, NULL);
    if (!plan_each(&plan, target, run->settings->defined, error))
        return false;
    probe_text_write_definitions(plan.definitions, run->out);
    return true;
}

static bool show_lines(const Run *run, const ProbeTarget *target, GError **error)
{
    const Settings *settings = run->settings;
    g_autoptr(GArray) excerpts =
        probe_query_lines(target, settings->lines, settings->plan.source_root, error);
    if (excerpts)
        probe_text_write_lines(excerpts, run->out);
    return excerpts;
}

static bool show_functions(const Run *run, const ProbeTarget *target, GError **error)
{
    g_autoptr(NameFilter) filter = name_filter_parse(run->settings->filter ?: "!_*", error);
    g_autoptr(GPtrArray) names =
        filter ? probe_query_functions(target, filter, run->settings->demangles) : NULL;
    if (names)
        probe_text_write_functions(names, run->out);
    return names;
}

static bool show_variables(const Run *run, const ProbeTarget *target, GError **error)
{
    const Settings *settings = run->settings;
    g_autoptr(NameFilter) names =
        name_filter_parse(settings->filter ?: "!__k???tab_* & !__crc_*", error);
    if (!names)
        return false;
    const VariableFilter filter = {.names = names, .with_globals = settings->with_globals};
    FOR_EACH_POINTER(char, spec, settings->variables) {
        g_autoptr(GArray) sites =
            probe_query_variables(target, spec, settings->plan.source_root, &filter, error);
        if (!sites)
            return false;
        probe_text_write_variables(spec, sites, run->out);
    }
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
    if (settings->target.namespace_pid && !settings->target.file)
        return fail(error, ERROR_INVALID, "--target-ns needs -x");
    if (settings->target.module && strchr(settings->target.module, '/'))
        return fail(error, ERROR_INVALID,
                    "-m takes the name of a module that is loaded, and not its file");
    return invocation_excludes(invocation, "exec", "module vmlinux", error) &&
           invocation_excludes(invocation, "quiet", "verbose", error) &&
           invocation_allows_only(invocation, "json", "list filter quiet", error) &&
           invocation_allows_only(invocation, "csv", "list filter quiet", error) &&
           invocation_allows_only(
               invocation, "externs",
               "exec module vmlinux target-ns source vars filter no-inlines quiet verbose",
               error) &&
           invocation_excludes(invocation, "filter", "add del definition line", error);
}

/* Run before --del, so that a mistake in the new probes does not lose those that they replace. */
static bool check_additions(const Settings *settings, const ProbeTarget *target, GError **error)
{
    PlanOptions quiet = settings->plan;
    quiet.notify = message_discard;
    g_auto(ProbePlan) plan;
    probe_plan_init(&plan, &quiet, NULL);
    return plan_each(&plan, target, settings->added, error);
}

static bool run_mode(const Run *run, GError **error)
{
    Settings *settings = run->settings;
    if (invocation_has_any(run->invocation, "list"))
        return list(run, error);
    if (settings->deleted->len && !settings->added->len)
        return remove_each(run, error);
    settings->target.is_offline = settings->defined->len;
    settings->target.skips_inlined |= invocation_has_any(run->invocation, "funcs");
    g_autoptr(ProbeTarget) target = probe_target_open(&settings->target, error);
    if (!target)
        return false;
    if (!settings->added->len)
        return (settings->defined->len     ? define
                : settings->lines          ? show_lines
                : settings->variables->len ? show_variables
                                           : show_functions)(run, target, error);
    return (!settings->deleted->len ||
            (check_additions(settings, target, error) && remove_each(run, error))) &&
           add(run, target, error);
}

static bool run_with(Invocation *invocation, Settings *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error))
        return false;
    char **words = invocation->words;
    if (*words && **words == '/' && !settings->target.file && !strchr(*words, ':') &&
        !strchr(*words, ';'))
        settings->target.file = *words++;
    g_autofree char *spec = *words ? g_strjoinv(" ", words) : NULL;
    if (spec) {
        g_ptr_array_add(settings->added, spec);
        g_ptr_array_add(invocation->given, "add");
    }
    if (!check(invocation, settings, error))
        return invocation_mark_usage_error(invocation);
    settings->plan.notify = settings->is_quiet ? message_discard : terminal_say;
    settings->target.debuginfod =
        debuginfod_client_new(settings->plan.notify, terminal_progress, &invocation->terminal);
    g_autoptr(GString) out = g_string_new(NULL), messages = g_string_new(NULL);
    const bool is_done = run_mode(
        &(Run){.invocation = invocation, .settings = settings, .out = out, .messages = messages},
        error);
    g_clear_pointer(&settings->target.debuginfod, debuginfod_client_free);
    if (!settings->is_quiet)
        file_write_all(STDERR_FILENO, messages->str, messages->len);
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

static const Example examples[] = {
    {"probe -x ./server 'parse size'", "an event for each call, with an argument"},
    {"probe -x ./server --vars parse", "the variables that it could have"},
    {"probe -d 'probe_server:*'", "remove them"},
    {0},
};

const Command command_probe = {
    .name = "probe",
    .operands = "[[[GROUP:]EVENT=]POINT [ARGUMENT...]]",
    .summary = "Make events of functions and lines, in programs or the kernel",
    .options = options,
    .run = run,
    .examples = examples,
};

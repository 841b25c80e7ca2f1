#include "base/file/file.h"
#include "cli/command.h"
#include "cli/shared_options/format_options.h"
#include "commands/probe/description.h"
#include "commands/probe/name_filter.h"
#include "commands/probe/persistent.h"
#include "commands/probe/probe_text.h"
#include "probe/arguments.h"
#include "probe/dynamic_events.h"
#include "symbols/program/variables.h"
#include "system/tracefs.h"

typedef struct {
    ProbeTargetOptions target;
    PlanOptions plan;
    GPtrArray *added, *defined, *deleted, *variables;
    const char *lines, *filter;
    TableFormat format;
    bool is_dry, is_quiet, is_verbose, demangles, with_globals;
    GString *out;
    GString *messages; /* perf reports changes on standard error */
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

static bool list(const Settings *settings, GError **error)
{
    const char *filter = settings->filter ?: "*";
    auto_fd tracefs = name_filter_check(filter, error) ? tracefs_open(error) : -1;
    g_autoptr(GArray) found = tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!found)
        return false;
    g_autoptr(GArray) descriptions = probe_describe(found);
    probe_text_write_list(descriptions,
                          &(TableOutput){.format = settings->format, .out = settings->out});
    return true;
}

static bool remove_matching(const Settings *settings, const char *filter, GError **error)
{
    auto_fd tracefs = name_filter_check(filter, error) ? tracefs_open(error) : -1;
    g_autoptr(GArray) found = tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!found)
        return false;
    /* A deletion before --add only makes room, so it need not match. */
    if (!found->len && !settings->added->len)
        return fail(error, ERROR_NOT_FOUND, "no probe fits '%s' (see 'perch probe --list')",
                    filter);
    g_autoptr(GPtrArray) removed = POINTERS_FREED_BY(g_free);
    const bool is_done = persistent_probes_remove(tracefs, found, settings->is_dry, removed, error);
    FOR_EACH_POINTER(char, name, removed)
        g_string_append_printf(settings->messages, "%s event: %s\n",
                               settings->is_dry ? "Would have removed" : "Removed", name);
    return is_done;
}

static bool remove_each(const Settings *settings, GError **error)
{
    FOR_EACH_POINTER(char, filter, settings->deleted)
        if (!remove_matching(settings, filter, error))
            return false;
    return true;
}

static bool add(const Settings *settings, const ProbeTarget *target, GError **error)
{
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0 || (!settings->is_dry && !dynamic_events_check(tracefs, target->kind, error)))
        return false;
    g_autoptr(GArray) existing = dynamic_events_list(tracefs, error);
    PlanOptions planning = settings->plan;
    planning.existing = settings->is_dry && settings->deleted->len ? NULL : existing;
    g_autoptr(GArray) plan =
        existing ? probe_plan(target, settings->added, &planning, error) : NULL;
    if (!plan)
        return false;
    if (settings->is_verbose)
        probe_text_write_definitions(plan, settings->messages);
    if (!settings->is_dry && !persistent_probes_add(tracefs, plan, planning.notify, error))
        return false;
    g_autoptr(GArray) descriptions = probe_describe(plan);
    probe_text_write_added(descriptions, settings->is_dry, settings->messages);
    return true;
}

/* Plans the new probes before --del, so that a mistake in them does not lose the old ones. */
static bool replace(const Settings *settings, const ProbeTarget *target, GError **error)
{
    PlanOptions quiet = settings->plan;
    quiet.notify = message_discard;
    g_autoptr(GArray) plan = probe_plan(target, settings->added, &quiet, error);
    return plan && remove_each(settings, error) && add(settings, target, error);
}

static bool define(const Settings *settings, const ProbeTarget *target, GError **error)
{
    g_autoptr(GArray) plan = probe_plan(target, settings->defined, &settings->plan, error);
    if (plan)
        probe_text_write_definitions(plan, settings->out);
    return plan;
}

static bool show_lines(const Settings *settings, const ProbeTarget *target, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, settings->lines, target->program, error))
        return false;
    if (point.event || point.is_marker || point.is_return || point.has_offset ||
        point.line_pattern || *point.arguments)
        return fail(
            error, ERROR_INVALID,
            "--line takes FUNCTION or FILE, and perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT");
    g_autoptr(GPtrArray) ranges = probe_match_source_ranges(target, &point, error);
    if (!ranges)
        return false;
    FOR_EACH_POINTER(SourceRange, range, ranges)
        if (!probe_text_write_source(range, &point, settings->plan.source_root, settings->out,
                                     error))
            return false;
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool show_functions(const Settings *settings, const ProbeTarget *target, GError **error)
{
    const char *filter = settings->filter ?: "!_*";
    if (!name_filter_check(filter, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(FunctionCopy, function, target->program->functions) {
        char *name = (char *)(settings->demangles ? function->name : function->raw);
        if (function->kind == FUNCTION_PLAIN && name_filter_passes(filter, NULL, name) &&
            g_hash_table_add(seen, name))
            g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, compare_names);
    FOR_EACH_POINTER(char, name, names)
        probe_text_write_line(name, settings->out);
    return true;
}

static bool show_variables_at(const Settings *settings, const ProbeTarget *target, const char *spec,
                              const char *filter, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, target->program, error))
        return false;
    if (*point.arguments || point.is_return)
        return fail(error, ERROR_INVALID, "--vars takes a place without arguments or %%return");
    g_autoptr(GArray) sites =
        probe_sites(target, &point, settings->plan.source_root, message_discard, error);
    if (!sites)
        return false;
    probe_text_write_line(spec, g_string_append(settings->out, "Available variables at "));
    bool has_debug_info = false;
    FOR_EACH(ProbeSite, each, sites) {
        const CodeSite *site = &each->site;
        if (!site->scope)
            continue;
        has_debug_info = true;
        g_autoptr(GArray) variables = fetchable_variables(target, site, settings->with_globals);
        for (guint i = variables->len; i--;)
            if (!name_filter_passes(filter, NULL, g_array_index(variables, Variable, i).name))
                g_array_remove_index(variables, i);
        probe_text_write_variables(program_function_at(target->program, site->address),
                                   site->address, variables, settings->out);
    }
    return has_debug_info || probe_lacks_debug(target, "listing variables", error);
}

static bool show_variables(const Settings *settings, const ProbeTarget *target, GError **error)
{
    const char *filter = settings->filter ?: "!__k???tab_* & !__crc_*";
    if (!name_filter_check(filter, error))
        return false;
    FOR_EACH_POINTER(char, spec, settings->variables)
        if (!show_variables_at(settings, target, spec, filter, error))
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

static bool run_mode(const Invocation *invocation, Settings *settings, GError **error)
{
    if (invocation_has_any(invocation, "list"))
        return list(settings, error);
    if (settings->deleted->len && !settings->added->len)
        return remove_each(settings, error);
    settings->target.is_offline = settings->defined->len;
    settings->target.skips_inlined |= invocation_has_any(invocation, "funcs");
    g_autoptr(ProbeTarget) target = probe_target_open(&settings->target, error);
    return target && (settings->deleted->len     ? replace
                      : settings->added->len     ? add
                      : settings->defined->len   ? define
                      : settings->lines          ? show_lines
                      : settings->variables->len ? show_variables
                                                 : show_functions)(settings, target, error);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new(), defined = g_ptr_array_new(),
                         deleted = g_ptr_array_new(), variables = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(NULL), messages = g_string_new(NULL);
    Settings settings = {.plan.most_probes = USUAL_MOST_PROBES,
                         .added = added,
                         .defined = defined,
                         .deleted = deleted,
                         .variables = variables,
                         .demangles = true,
                         .out = out,
                         .messages = messages};
    if (!invocation_parse(invocation, &settings, error))
        return false;
    char **words = invocation->words;
    if (*words && **words == '/' && !settings.target.file && !strpbrk(*words, ":;"))
        settings.target.file = *words++;
    g_autofree char *spec = *words ? g_strjoinv(" ", words) : NULL;
    if (spec) {
        g_ptr_array_add(added, spec);
        g_ptr_array_add(invocation->given, "add");
    }
    if (!check(invocation, &settings, error))
        return invocation_mark_usage_error(invocation);
    settings.plan.notify = settings.is_quiet ? message_discard : terminal_say;
    settings.target.debuginfod =
        debuginfod_client_new(settings.plan.notify, terminal_progress, &invocation->terminal);
    const bool is_done = run_mode(invocation, &settings, error);
    g_clear_pointer(&settings.target.debuginfod, debuginfod_client_free);
    if (!settings.is_quiet)
        file_write_all(STDERR_FILENO, messages->str, messages->len);
    if (is_done && out->len)
        terminal_write(&invocation->terminal, out);
    return is_done;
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

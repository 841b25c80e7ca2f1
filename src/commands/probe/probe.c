#include "base/file/file.h"
#include "base/text.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/input.h"
#include "commands/probe/probe_changes.h"
#include "commands/probe/probe_queries.h"
#include "probe/point.h"
#include "probe/probe_cache.h"

static bool parse_optional_filter(void *filter, const char *text, G_GNUC_UNUSED GError **error)
{
    *(const char **)filter = text ?: *(const char **)filter;
    return true;
}

#define AT(member) offsetof(ProbeSettings, member)

static const Option options[] = {
    {'x', "exec", "FILE", "probe this program or library (default: the kernel)", AT(target.file),
     option_text},
    {'m', "module", "MODULE", "probe a loaded kernel module by its name, or any by its file",
     AT(target.module), option_text},
    {'k', "vmlinux", "FILE", "the kernel's debug information", AT(target.naming.vmlinux),
     option_existing_path},
    {0, "symfs", "DIR[,flat]", "look for debug information under DIR", AT(target.naming),
     option_symfs},
    {0, "target-ns", "PID", "find -x's file as this process would", AT(target.namespace_pid),
     option_count},
    {'s', "source", "FOLDER", "where the source code is now", AT(plan.source_root),
     option_existing_path},
    {'a', "add", "PROBE", "add a probe; may be repeated", AT(added), option_list},
    {'D', "definition", "PROBE", "only show what the kernel would be told", AT(defined),
     option_list},
    {0, "bootconfig", NULL, "with --definition, in the syntax of the kernel's bootconfig",
     AT(is_for_bootconfig), option_flag},
    {'d', "del", "PATTERN", "remove the events that fit [GROUP:]EVENT", AT(deleted), option_list},
    {'l', "list", "[=PATTERN]", "list the probes that there are", AT(filter),
     parse_optional_filter},
    {'F', "funcs", "[=PATTERN]", "list functions (default: '!_*')", AT(filter),
     parse_optional_filter},
    {'L', "line", "RANGE", "show which lines of a function or a file can be probed", AT(lines),
     option_text},
    {'V', "vars", "POINT", "list the variables that can be read there", AT(variables), option_list},
    {0, "externs", NULL, "with --vars, global ones too", AT(with_globals), option_flag},
    {0, "range", NULL, "with --vars, the offsets at which each can be read", AT(with_ranges),
     option_flag},
    {0, "cache", NULL, "store what --add adds; --list and --del the stored probes", AT(uses_cache),
     option_flag},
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
    {0, "demangle-kernel", NULL, "the same for the kernel's names (default: as --demangle)",
     AT(demangles_kernel), option_choice},
    {.offset = AT(format), .include = format_options},
    QUIET_OPTION("say nothing but errors"),
    VERBOSE_OPTION("also show what the kernel is told"),
    OPTIONS_END,
};

static bool check(Invocation *invocation, const ProbeSettings *settings, GError **error)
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
    if (invocation_has_any(invocation, "externs range") && !settings->variables->len)
        return fail(error, ERROR_INVALID, "--externs and --range need --vars");
    if (settings->is_for_bootconfig && (!settings->defined->len || settings->target.file))
        return fail(error, ERROR_INVALID,
                    "--bootconfig needs --definition, of a probe in the kernel");
    if (invocation->is_quiet && invocation->verbosity)
        return fail(error, ERROR_INVALID, "--quiet and --verbose cannot be used together");
    return invocation_excludes(invocation, "exec", "module vmlinux", error) &&
           invocation_excludes(invocation, "cache", "funcs line vars definition", error) &&
           invocation_allows_only(invocation, "json", "list filter", error) &&
           invocation_allows_only(invocation, "csv", "list filter", error) &&
           invocation_excludes(invocation, "filter", "add del definition line", error);
}

static void name_target(ProbeTargetOptions *target, const char *path)
{
    *(text_matches_any(path, "*.ko *.ko.*") ? &target->module : &target->file) = path;
}

/* With no file named, a marker or a stored probe is in the one that the cache knows to have it. */
static bool find_cached_file(ProbeTargetOptions *target, GError **error)
{
    g_auto(ProbePoint) point = {0};
    if (target->file || target->module || !target->specs->len ||
        !probe_point_parse(&point, target->specs->pdata[0], NULL, NULL) || !point.is_marker)
        return true;
    const char *file = probe_cache_find_file(point.name, error);
    if (file && *file)
        name_target(target, file);
    return file;
}

static bool run_on_target(ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    g_autoptr(GArray) cached = probe_cache_stored(target);
    settings->plan.cached = cached;
    return (settings->deleted->len     ? probes_replace
            : settings->added->len     ? probes_add
            : settings->defined->len   ? probe_show_definitions
            : settings->lines          ? probe_show_lines
            : settings->variables->len ? probe_show_variables
                                       : probe_show_functions)(settings, target, error);
}

static bool run_mode(const Invocation *invocation, ProbeSettings *settings, GError **error)
{
    if (invocation_has_any(invocation, "list"))
        return probes_list(settings, error);
    if (settings->deleted->len && !settings->added->len)
        return probes_remove(settings, error);
    g_autoptr(GPtrArray) specs = g_ptr_array_copy(settings->added, NULL, NULL);
    g_ptr_array_extend(specs, settings->defined, NULL, NULL);
    g_ptr_array_extend(specs, settings->variables, NULL, NULL);
    if (settings->lines)
        g_ptr_array_add(specs, (char *)settings->lines);
    ProbeTargetOptions wanted = settings->target;
    wanted.specs = specs;
    wanted.is_offline = settings->defined->len;
    wanted.prefers_symbols = settings->is_for_bootconfig;
    wanted.skips_inlined |= invocation_has_any(invocation, "funcs");
    g_autoptr(ProbeTarget) target =
        find_cached_file(&wanted, error) ? probe_target_open(&wanted, error) : NULL;
    return target && run_on_target(settings, target, error);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new(), defined = g_ptr_array_new(),
                         deleted = g_ptr_array_new(), variables = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(NULL), messages = g_string_new(NULL);
    ProbeSettings settings = {.plan.most_probes = USUAL_MOST_PROBES,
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
    if (*words && **words == '/' && !settings.target.file && !settings.target.module &&
        !strpbrk(*words, ":;"))
        name_target(&settings.target, *words++);
    g_autofree char *spec = *words ? g_strjoinv(" ", words) : NULL;
    if (spec) {
        g_ptr_array_add(added, spec);
        g_ptr_array_add(invocation->given, "add");
    }
    if (!check(invocation, &settings, error))
        return invocation_mark_usage_error(invocation);
    settings.plan.notify = invocation_notifier(invocation);
    settings.shows_definitions = invocation->verbosity;
    settings.target.naming.debuginfod =
        debuginfod_client_new(settings.plan.notify, terminal_progress, &invocation->terminal);
    const bool is_done = run_mode(invocation, &settings, error);
    g_clear_pointer(&settings.target.naming.debuginfod, debuginfod_client_free);
    if (!invocation->is_quiet)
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

#include "commands/probe/probe_queries.h"

#include "commands/probe/name_filter.h"
#include "commands/probe/probe_text.h"
#include "probe/sites.h"

bool probe_show_definitions(const ProbeSettings *settings, const ProbeTarget *target,
                            GError **error)
{
    g_autoptr(GArray) plan = probe_plan(target, settings->defined, &settings->plan, error);
    if (plan)
        (settings->is_for_bootconfig ? probe_text_write_bootconfig
                                     : probe_text_write_definitions)(plan, settings->out);
    return plan;
}

bool probe_show_lines(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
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
    FOR_EACH_POINTER(SourceRange, range, ranges) {
        g_autofree char *path = probe_source_path(target, range->file, settings->plan.source_root);
        if (!probe_text_write_source(range, &point, path, settings->out, error))
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool probe_show_functions(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    const char *filter = settings->filter ?: "!_*";
    if (!name_filter_check(filter, error))
        return false;
    const bool demangles =
        choice_or(target->kind == PROBE_KERNEL ? settings->demangles_kernel : CHOICE_UNSET,
                  settings->demangles);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(FunctionCopy, function, target->program->functions) {
        char *name = (char *)(demangles ? function->name : function->raw);
        if (function->kind == FUNCTION_PLAIN && name_filter_passes(filter, NULL, name) &&
            g_hash_table_add(seen, name))
            g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, compare_names);
    FOR_EACH_POINTER(char, name, names)
        probe_text_write_line(name, settings->out);
    return true;
}

static void show_variables_of_site(const ProbeSettings *settings, Program *program,
                                   const CodeSite *site, const char *filter)
{
    const FunctionCopy *function = program_function_at(program, site->address);
    probe_text_write_site(function, site->address, settings->out);
    const size_t start = settings->out->len;
    g_autoptr(GArray) variables = variables_at(site);
    FOR_EACH(Variable, variable, variables) {
        if ((variable->is_global && !settings->with_globals) ||
            !name_filter_passes(filter, NULL, variable->name))
            continue;
        g_autoptr(GArray) ranges =
            settings->with_ranges ? variable_ranges(program, site, variable) : NULL;
        const bool is_here = variable_can_be_fetched(program, site, variable);
        if (is_here || (ranges && ranges->len))
            probe_text_write_variable(variable, is_here, function, ranges, settings->out);
    }
    if (settings->out->len == start)
        g_string_append(settings->out, "\t\t(none)\n");
}

static bool show_variables_at(const ProbeSettings *settings, const ProbeTarget *target,
                              const char *spec, const char *filter, GError **error)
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
        show_variables_of_site(settings, target->program, site, filter);
    }
    return has_debug_info || probe_lacks_debug(target, "listing variables", error);
}

bool probe_show_variables(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    const char *filter = settings->filter ?: "!__k???tab_* & !__crc_*";
    if (!name_filter_check(filter, error))
        return false;
    FOR_EACH_POINTER(char, spec, settings->variables)
        if (!show_variables_at(settings, target, spec, filter, error))
            return false;
    return true;
}

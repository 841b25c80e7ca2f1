#include "commands/probe/probe_query.h"

#include "profile/annotation/source_file.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *probe_query_functions(const ProbeTarget *target, const NameFilter *filter,
                                 bool demangles)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH(FunctionCopy, function, target->program->functions) {
        char *name = (char *)(demangles ? function->name : function->raw);
        if (function->kind == FUNCTION_PLAIN && name_filter_passes(filter, name) &&
            g_hash_table_add(seen, name))
            g_ptr_array_add(names, name);
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static void line_clear(void *line)
{
    g_free(((ExcerptLine *)line)->text);
}

static void excerpt_clear(void *excerpt)
{
    g_array_unref(((SourceExcerpt *)excerpt)->lines);
}

static bool add_excerpt(GArray *excerpts, const SourceRange *range, const ProbePoint *point,
                        const char *source_root, GError **error)
{
    g_autoptr(GHashTable) with_code = g_hash_table_new(NULL, NULL);
    u32 last = range->first_line;
    g_hash_table_add(with_code, GUINT_TO_POINTER(last));
    FOR_EACH(Statement, statement, range->statements) {
        g_hash_table_add(with_code, GUINT_TO_POINTER(statement->line));
        last = MAX(last, statement->line);
    }
    last = point->last_line ? range->first_line + point->last_line
           : range->name    ? last
                            : G_MAXUINT32;
    const u32 first = MAX(range->first_line + point->line, 1);
    const SourceExcerpt excerpt = {.function = range->name,
                                   .file = range->file,
                                   .first_number = first - range->first_line,
                                   .lines = ARRAY_OF(ExcerptLine)};
    g_array_set_clear_func(excerpt.lines, line_clear);
    g_array_append_val(excerpts, excerpt);

    g_autofree char *path = probe_source_path(range->file, source_root);
    SourceFile *source = source_file_open(path, &(SourceSearch){0});
    const bool is_found = source->text;
    g_autoptr(GString) text = g_string_new(NULL);
    for (u32 at = first;
         at <= last && source_file_write_line(source, at, g_string_truncate(text, 0)); at++) {
        ARRAY_ADD(ExcerptLine, excerpt.lines, .number = at - range->first_line,
                  .can_be_probed = g_hash_table_contains(with_code, GUINT_TO_POINTER(at)),
                  .text = g_strdup(text->str));
    }
    source_file_free(source);
    return is_found || fail(error, ERROR_NOT_FOUND,
                            "cannot read %s (give -s the folder of the source)", range->file);
}

GArray *probe_query_lines(const ProbeTarget *target, const char *spec, const char *source_root,
                          GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, target->program, error))
        return NULL;
    if (point.event || point.is_marker || point.is_return || point.has_offset ||
        point.line_pattern || *point.arguments)
        return fail_null(
            error, ERROR_INVALID,
            "--line takes FUNCTION or FILE, and perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT");
    g_autoptr(GPtrArray) ranges = probe_match_source_ranges(target, &point, error);
    if (!ranges)
        return NULL;
    g_autoptr(GArray) excerpts = ARRAY_OF(SourceExcerpt);
    g_array_set_clear_func(excerpts, excerpt_clear);
    FOR_EACH_POINTER(SourceRange, range, ranges)
        if (!add_excerpt(excerpts, range, &point, source_root, error))
            return NULL;
    return g_steal_pointer(&excerpts);
}

static void site_variables_clear(void *site)
{
    g_array_unref(((SiteVariables *)site)->variables);
}

GArray *probe_query_variables(const ProbeTarget *target, const char *spec, const char *source_root,
                              const VariableFilter *filter, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, target->program, error))
        return NULL;
    if (*point.arguments || point.is_return)
        return fail_null(error, ERROR_INVALID,
                         "--vars takes a place without arguments or %%return");
    g_autoptr(GArray) sites = probe_sites(target, &point, source_root, message_discard, error);
    if (!sites)
        return NULL;
    g_autoptr(GArray) found = ARRAY_OF(SiteVariables);
    g_array_set_clear_func(found, site_variables_clear);
    FOR_EACH(ProbeSite, each, sites) {
        if (!each->site.scope)
            continue;
        const FunctionCopy *function = program_function_at(target->program, each->site.address);
        ARRAY_ADD(SiteVariables, found, .function = function ? function->name : "",
                  .offset = each->site.address - (function ? function->entry : 0),
                  .variables = fetches_available(target, &each->site, filter));
    }
    return found->len || probe_lacks_debug(target, "listing variables", error)
               ? g_steal_pointer(&found)
               : NULL;
}

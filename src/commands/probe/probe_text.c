#include "commands/probe/probe_text.h"

#include "probe/arguments.h"
#include "probe/description.h"
#include "profile/annotation/source_file.h"
#include "ui/json_text.h"

enum { NAME_WIDTH = 20 };

static json_t *description_json(const ProbeDescription *description,
                                const ProbeDefinition *definition)
{
    g_autofree char *text = probe_definition_text(definition);
    return json_pack("{ss ss ss? ss? so}", "event", description->name, "place", description->place,
                     "source", description->source, "file", description->file, "definition",
                     json_untrusted(text));
}

void probe_text_write_list(const GPtrArray *definitions, bool is_json, GString *out)
{
    g_autoptr(GArray) descriptions = probe_describe(definitions);
    if (is_json) {
        json_t *probes = json_array();
        for (guint i = 0; i < definitions->len; i++)
            json_array_append_new(
                probes, description_json(&g_array_index(descriptions, ProbeDescription, i),
                                         definitions->pdata[i]));
        return json_text_document(out, json_pack("{so}", "probes", probes));
    }
    FOR_EACH(ProbeDescription, description, descriptions) {
        g_string_append_printf(out, "  %-*s (on %s", NAME_WIDTH, description->name,
                               description->place);
        if (description->source)
            g_string_append_printf(out, " at %s", description->source);
        if (description->file)
            g_string_append_printf(out, " in %s", description->file);
        g_string_append_printf(out, "%s%s)\n", *description->arguments ? " with " : "",
                               description->arguments);
    }
}

void probe_text_write_added(const GPtrArray *definitions, bool is_dry, GString *out)
{
    const ProbeDefinition *first = definitions->pdata[0];
    bool is_one = true;
    FOR_EACH_POINTER(ProbeDefinition, definition, definitions)
        is_one &= str_equal(definition->event, first->event) &&
                  str_equal(definition->group, first->group);
    g_string_append_printf(out, "%s new event%s:\n", is_dry ? "Would have added" : "Added",
                           is_one ? "" : "s");
    probe_text_write_list(definitions, false, out);
    if (!is_dry)
        g_string_append_printf(out, "\nTo see %s:\n\n\tperch trace -e '%s:%s' -a\n\n",
                               is_one ? "it" : "them", first->group, is_one ? first->event : "*");
}

void probe_text_write_definitions(const GPtrArray *definitions, GString *out)
{
    FOR_EACH_POINTER(ProbeDefinition, definition, definitions) {
        g_autofree char *text = probe_definition_text(definition);
        text_untrusted(out, text);
        text_char(out, '\n');
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void probe_text_write_functions(const ProbeTarget *subject, const NameFilter *filter,
                                bool demangles, GString *out)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(FunctionCopy, function, subject->program->functions) {
        const char *name = demangles ? function->name : function->raw;
        if (function->kind == FUNCTION_PLAIN && name_filter_passes(filter, name))
            g_ptr_array_add(names, (char *)name);
    }
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++) {
        if (!i || !str_equal(names->pdata[i], names->pdata[i - 1])) {
            text_untrusted(out, names->pdata[i]);
            text_char(out, '\n');
        }
    }
}

static bool write_passage(const SourceRange *passage, const ProbePoint *point,
                          const char *source_root, GString *out, GError **error)
{
    g_autoptr(GHashTable) with_code = g_hash_table_new(NULL, NULL);
    u32 last = passage->first_line;
    FOR_EACH(Statement, statement, passage->statements) {
        g_hash_table_add(with_code, GUINT_TO_POINTER(statement->line));
        last = MAX(last, statement->line);
    }
    last = point->last_line ? passage->first_line + point->last_line
           : passage->name  ? last
                            : G_MAXUINT32;
    g_autofree char *path = probe_source_path(passage->file, source_root);
    SourceFile *source = source_file_open(path, &(SourceSearch){0});
    const bool is_found = source->text;
    const u32 first = MAX(passage->first_line + point->line, 1);
    g_string_append_printf(out, "<%s%s%s:%u>\n", passage->name ?: "", passage->name ? "@" : "",
                           passage->file, first - passage->first_line);
    g_autoptr(GString) text = g_string_new(NULL);
    for (u32 line = first;
         line <= last && source_file_write_line(source, line, g_string_truncate(text, 0)); line++) {
        if (line == passage->first_line || g_hash_table_contains(with_code, GUINT_TO_POINTER(line)))
            g_string_append_printf(out, "%7u  %s\n", line - passage->first_line, text->str);
        else
            g_string_append_printf(out, "%*s%s\n", text->len ? 9 : 0, "", text->str);
    }
    text_char(out, '\n');
    source_file_free(source);
    return is_found || fail(error, ERROR_INVALID,
                            "cannot read %s (give -s the folder of the source)", passage->file);
}

bool probe_text_write_lines(const ProbeTarget *subject, const char *spec, const char *source_root,
                            GString *out, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, subject->program, error))
        return false;
    if (point.event || point.is_marker || point.is_return || point.has_offset ||
        point.line_pattern || *point.arguments)
        return fail(
            error, ERROR_INVALID,
            "--line takes FUNCTION or FILE, and perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT");
    g_autoptr(GPtrArray) passages = probe_match_source_ranges(subject, &point, error);
    for (guint i = 0; passages && i < passages->len; i++)
        if (!write_passage(passages->pdata[i], &point, source_root, out, error))
            return false;
    return passages;
}

static void write_variables_at(const ProbeTarget *subject, const ProbeSite *spot,
                               const VariableListing *listing, GString *out)
{
    const FunctionCopy *around = program_function_at(subject->program, spot->site.address);
    text_add(out, "\t@<");
    text_untrusted(out, around ? around->name : "");
    g_string_append_printf(out, "+%" PRIu64 ">\n",
                           spot->site.address - (around ? around->entry : 0));
    g_autoptr(GArray) available = fetches_available(subject, &spot->site, listing->with_globals);
    const size_t start = out->len;
    FOR_EACH(Available, variable, available) {
        if (name_filter_passes(listing->filter, variable->name)) {
            g_string_append_printf(out, "\t\t%s\t", variable->type);
            text_untrusted(out, variable->name);
            text_char(out, '\n');
        }
    }
    text_add(out, out->len == start ? "\t\t(none)\n" : "");
}

bool probe_text_write_variables(const ProbeTarget *subject, const char *spec,
                                const VariableListing *listing, GString *out, GError **error)
{
    g_auto(ProbePoint) point;
    if (!probe_point_parse(&point, spec, subject->program, error))
        return false;
    if (*point.arguments || point.is_return)
        return fail(error, ERROR_INVALID, "--vars takes a place without arguments or %%return");
    g_autoptr(GArray) spots =
        probe_sites(subject, &point, listing->source_root, tell_nobody, error);
    if (!spots)
        return false;
    bool has_any = false;
    FOR_EACH(ProbeSite, spot, spots) {
        if (!spot->site.scope)
            continue;
        if (!has_any) {
            text_add(out, "Available variables at ");
            text_untrusted(out, spec);
            text_char(out, '\n');
        }
        has_any = true;
        write_variables_at(subject, spot, listing, out);
    }
    return has_any || probe_lacks_debug(subject, "listing variables", error);
}

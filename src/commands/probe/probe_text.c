#include "commands/probe/probe_text.h"

#include "commands/probe/description.h"
#include "probe/probe_cache.h"
#include "profile/annotation/source_file.h"
#include "symbols/dwarf/variable_type.h"
#include "ui/table/printer.h"

enum { EVENT, SUMMARY, PLACE, SOURCE, BINARY, DEFINITION };

static const TableColumn columns[] = {
    [EVENT] = {.heading = "", .key = "event", .width = -20},
    [SUMMARY] = {.heading = ""},
    [PLACE] = {.key = "place"},
    [SOURCE] = {.key = "source"},
    [BINARY] = {.key = "file"},
    [DEFINITION] = {.key = "definition"},
};

/* Scripts take a new event's name from the line that ends "(on PLACE in FILE)", so there the source
 * comes after that. */
static void write_summary(const ProbeDescription *probe, bool is_new, GString *out)
{
    g_autofree char *source =
        probe->source ? g_strconcat(" at ", probe->source, NULL) : g_strdup("");
    g_string_printf(out, "(on %s%s%s%s%s%s)%s", probe->place, is_new ? "" : source,
                    probe->file ? " in " : "", probe->file ?: "", *probe->arguments ? " with " : "",
                    probe->arguments, is_new ? source : "");
}

static void write_table(const GArray *descriptions, bool are_new, TableOutput *output)
{
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "probes", .indent = "  "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    table_output_open_object(output, NULL);
    printer_begin(printer);
    FOR_EACH(ProbeDescription, probe, descriptions) {
        g_autofree char *name = probe_definition_name(probe->definition);
        g_autofree char *definition = probe_definition_text(probe->definition);
        printer_set_text(printer, EVENT, name);
        write_summary(probe, are_new, printer_compose(printer, SUMMARY));
        printer_set_text(printer, PLACE, probe->place);
        printer_set_text(printer, SOURCE, probe->source);
        printer_set_text(printer, BINARY, probe->file);
        printer_set_text(printer, DEFINITION, definition);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_close_object(output);
}

void probe_text_write_list(const GArray *descriptions, TableOutput *output)
{
    write_table(descriptions, false, output);
}

void probe_text_write_added(const GArray *descriptions, bool is_dry, GString *out)
{
    const ProbeDefinition *first = g_array_index(descriptions, ProbeDescription, 0).definition;
    bool is_one = true;
    FOR_EACH(ProbeDescription, probe, descriptions)
        is_one &=
            probe->definition->event == first->event && probe->definition->group == first->group;
    g_string_append_printf(out, "%s new event%s:\n", is_dry ? "Would have added" : "Added",
                           is_one ? "" : "s");
    write_table(descriptions, true, &(TableOutput){.out = out});
    if (!is_dry)
        g_string_append_printf(out, "\nTo see %s:\n\n\tperch trace -e '%s:%s' -a\n\n",
                               is_one ? "it" : "them", first->group, is_one ? first->event : "*");
}

void probe_text_write_line(const char *untrusted, GString *out)
{
    text_untrusted(out, untrusted);
    text_char(out, '\n');
}

void probe_text_write_definitions(const GArray *definitions, GString *out)
{
    FOR_EACH(ProbeDefinition, definition, definitions) {
        g_autofree char *text = probe_definition_text(definition);
        probe_text_write_line(text, out);
    }
}

/* See the kernel's Documentation/trace/boottime-trace.rst. An event's sites are one array. */
void probe_text_write_bootconfig(const GArray *definitions, GString *out)
{
    g_autoptr(GHashTable) events = g_hash_table_new(NULL, NULL);
    FOR_EACH(ProbeDefinition, definition, definitions) {
        const char quote = strchr(definition->arguments, '\'') ? '"' : '\'';
        g_autofree char *line =
            g_strdup_printf("ftrace.event.kprobes.%s.probes %s %c%s%s%s%s%c", definition->event,
                            g_hash_table_add(events, (char *)definition->event) ? "=" : "+=", quote,
                            definition->place, definition->is_return ? "%return" : "",
                            *definition->arguments ? " " : "", definition->arguments, quote);
        probe_text_write_line(line, out);
    }
}

void probe_text_write_cached(const GArray *probes, GString *out)
{
    const char *build_id = NULL;
    FOR_EACH(CachedProbe, probe, probes) {
        if (probe->build_id != build_id) {
            text_untrusted(out, probe->file);
            g_string_append_printf(out, " (%s):\n", build_id = probe->build_id);
        }
        probe_text_write_line(probe->spec, out);
    }
}

bool probe_text_write_source(const SourceRange *range, const ProbePoint *point, const char *path,
                             GString *out, GError **error)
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
    g_string_append_printf(out, "<%s%s%s:%u>\n", range->name ?: "", range->name ? "@" : "",
                           range->file, first - range->first_line);

    SourceFile *source = source_file_open(path, &(SourceSearch){0});
    const bool is_found = source->text;
    g_autoptr(GString) text = g_string_new(NULL);
    for (u32 at = first;
         at <= last && source_file_write_line(source, at, g_string_truncate(text, 0)); at++) {
        if (g_hash_table_contains(with_code, GUINT_TO_POINTER(at)))
            g_string_append_printf(out, "%7u  %s\n", at - range->first_line, text->str);
        else
            g_string_append_printf(out, "%*s%s\n", text->len ? 9 : 0, "", text->str);
    }
    text_char(out, '\n');
    source_file_free(source);
    return is_found || fail(error, ERROR_NOT_FOUND,
                            "cannot read %s (give -s the folder of the source)", range->file);
}

void probe_text_write_site(const FunctionCopy *function, u64 address, GString *out)
{
    text_add(out, "\t@<");
    text_untrusted(out, function ? function->name : "");
    g_string_append_printf(out, "+%" PRIu64 ">\n", address - (function ? function->entry : 0));
}

/* As "@<parse+[0-17,40-52]>". Code that was split off from the function has no such offsets. */
static void write_ranges(const FunctionCopy *function, const GArray *ranges, GString *out)
{
    bool has_any = false;
    FOR_EACH(FileRange, range, ranges) {
        if (range->start - function->entry >= function->size)
            continue;
        if (!has_any)
            text_untrusted(g_string_append(out, "\t@<"), function->name);
        g_string_append_printf(out, "%s%" PRIu64 "-%" PRIu64, has_any ? "," : "+[",
                               range->start - function->entry, range->end - function->entry);
        has_any = true;
    }
    text_add(out, has_any ? "]>" : "");
}

void probe_text_write_variable(Variable *variable, bool is_here, const FunctionCopy *function,
                               const GArray *ranges, GString *out)
{
    text_add(out, "\t\t");
    if (ranges)
        text_add(out, variable->is_global ? "[EXT]\t" : is_here ? "[VAL]\t" : "[INV]\t");
    type_write_name(&variable->entry, out);
    text_char(out, '\t');
    text_untrusted(out, variable->name);
    if (ranges && function)
        write_ranges(function, ranges, out);
    text_char(out, '\n');
}

#include "commands/probe/probe_text.h"

#include "base/text.h"
#include "commands/probe/probe_query.h"
#include "probe/description.h"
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

void probe_text_write_list(const GArray *descriptions, TableOutput *output)
{
    g_autoptr(TablePrinter) printer =
        printer_new(output, &(TableStyle){.key = "probes", .indent = "  "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    table_output_open_object(output, NULL);
    printer_begin(printer);
    FOR_EACH(ProbeDescription, probe, descriptions) {
        printer_set_text(printer, EVENT, probe->name);
        g_string_printf(printer_compose(printer, SUMMARY), "(on %s%s%s%s%s%s%s)", probe->place,
                        probe->source ? " at " : "", probe->source ?: "", probe->file ? " in " : "",
                        probe->file ?: "", *probe->arguments ? " with " : "", probe->arguments);
        printer_set_text(printer, PLACE, probe->place);
        printer_set_text(printer, SOURCE, probe->source);
        printer_set_text(printer, BINARY, probe->file);
        printer_set_text(printer, DEFINITION, probe->definition);
        printer_write_row(printer);
    }
    printer_end(printer);
    table_output_close_object(output);
}

void probe_text_write_added(const GPtrArray *definitions, const GArray *descriptions, bool is_dry,
                            GString *out)
{
    const ProbeDefinition *first = definitions->pdata[0];
    bool is_one = true;
    FOR_EACH_POINTER(ProbeDefinition, definition, definitions)
        is_one &= str_equal(definition->event, first->event) &&
                  str_equal(definition->group, first->group);
    g_string_append_printf(out, "%s new event%s:\n", is_dry ? "Would have added" : "Added",
                           is_one ? "" : "s");
    probe_text_write_list(descriptions, &(TableOutput){.out = out});
    if (!is_dry)
        g_string_append_printf(out, "\nTo see %s:\n\n\tperch trace -e '%s:%s' -a\n\n",
                               is_one ? "it" : "them", first->group, is_one ? first->event : "*");
}

static void write_line(GString *out, const char *untrusted)
{
    text_untrusted(out, untrusted);
    text_char(out, '\n');
}

void probe_text_write_definitions(const GPtrArray *definitions, GString *out)
{
    FOR_EACH_POINTER(ProbeDefinition, definition, definitions) {
        g_autofree char *text = probe_definition_text(definition);
        write_line(out, text);
    }
}

void probe_text_write_functions(const GPtrArray *names, GString *out)
{
    FOR_EACH_POINTER(char, name, names)
        write_line(out, name);
}

void probe_text_write_lines(const GArray *excerpts, GString *out)
{
    FOR_EACH(SourceExcerpt, excerpt, excerpts) {
        g_string_append_printf(out, "<%s%s%s:%u>\n", excerpt->function ?: "",
                               excerpt->function ? "@" : "", excerpt->file, excerpt->first_number);
        FOR_EACH(ExcerptLine, line, excerpt->lines) {
            if (line->can_be_probed)
                g_string_append_printf(out, "%7u  %s\n", line->number, line->text);
            else
                g_string_append_printf(out, "%*s%s\n", *line->text ? 9 : 0, "", line->text);
        }
        text_char(out, '\n');
    }
}

void probe_text_write_variables(const char *spec, const GArray *sites, GString *out)
{
    text_add(out, "Available variables at ");
    write_line(out, spec);
    FOR_EACH(SiteVariables, site, sites) {
        text_add(out, "\t@<");
        text_untrusted(out, site->function);
        g_string_append_printf(out, "+%" PRIu64 ">\n%s", site->offset,
                               site->variables->len ? "" : "\t\t(none)\n");
        FOR_EACH(AvailableVariable, variable, site->variables) {
            g_string_append_printf(out, "\t\t%s\t", variable->type);
            write_line(out, variable->name);
        }
    }
}

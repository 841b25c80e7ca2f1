/* A table's rows as CSV (RFC 4180) and as JSON. */
#include "ui/table/formats.h"

#include <math.h>

/* A value other than text or null is spelled alike in both formats. */
static void write_literal(TableOutput *output, const TableCell *cell)
{
    if (cell->type == CELL_UNSIGNED) {
        text_unsigned(output->out, MIN(cell->natural, INT64_MAX), 0);
    } else if (cell->type == CELL_SIGNED) {
        text_signed(output->out, cell->integer, 0);
    } else if (cell->type == CELL_BOOL) {
        text_add(output->out, cell->natural ? "true" : "false");
    } else if (cell->type == CELL_JSON) {
        table_output_value(output, cell->json);
    } else if (output->json_style == JSON_STYLE_LINES) {
        text_decimal(output->out, cell->real, cell->decimals);
    } else {
        json_auto_t *real = json_real(cell->real);
        table_output_value(output, real);
    }
}

static bool is_hex(const ShownColumn *column, const TableCell *cell)
{
    return cell->type == CELL_UNSIGNED && column->spec.unit == COLUMN_HEX;
}

void csv_quote_if_needed(GString *out, size_t start, const char *separator)
{
    if (!strchr(out->str + start, '"') && !(*separator && strstr(out->str + start, separator)))
        return;
    g_autoptr(GString) field = g_string_new(out->str + start);
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(g_string_truncate(out, start), "\"%s\"", field->str);
}

/* A spreadsheet runs a field that starts with one of these as a formula, even if it is quoted. */
static void write_csv_text(const char *text, GString *out)
{
    if (*text && strchr("=+-@", *text) && text[1 + strspn(text + 1, G_CSET_DIGITS ".")])
        g_string_append_printf(out, "\\x%02x", *text++);
    text_untrusted(out, text);
}

static void write_csv_key(const TablePrinter *printer, const ShownColumn *column)
{
    const TableColumn *spec = &column->spec;
    g_autofree char *key = g_strconcat(printer->style.csv_prefix ?: "", spec->group ?: "",
                                       spec->group ? "." : "", spec->key, NULL);
    write_csv_text(key, printer->output->out);
}

static void write_csv_value(const TablePrinter *printer, const ShownColumn *column)
{
    const TableCell *cell = printer_cell(printer, column);
    GString *out = printer->output->out;
    if (cell->type == CELL_TEXT)
        write_csv_text(cell_text(cell), out);
    else if (is_hex(column, cell))
        text_hex(g_string_append(out, "0x"), cell->natural, 0);
    else if (cell->type > CELL_NULL)
        write_literal(printer->output, cell);
}

void csv_write_line(const TablePrinter *printer, bool is_heading)
{
    GString *out = printer->output->out;
    const char *comma = "";
    for (; printer; printer = printer->child) {
        FOR_EACH(ShownColumn, column, printer->columns) {
            text_add(out, comma);
            comma = ",";
            const size_t start = out->len;
            (is_heading ? write_csv_key : write_csv_value)(printer, column);
            csv_quote_if_needed(out, start, comma);
        }
    }
    text_add(out, "\r\n");
}

static void write_member(TableOutput *output, const char *key, const ShownColumn *column,
                         const TableCell *cell)
{
    table_output_key(output, key);
    if (cell->type == CELL_NULL)
        text_add(output->out, "null");
    else if (cell->type == CELL_TEXT)
        table_output_string(output, cell_text(cell));
    else if (is_hex(column, cell))
        g_string_append_printf(output->out, "\"0x%" PRIx64 "\"", cell->natural);
    else
        write_literal(output, cell);
}

void json_write_row(const TablePrinter *printer)
{
    TableOutput *output = printer->output;
    const char *group = NULL;
    bool is_group_null = false;
    FOR_EACH(ShownColumn, column, printer->columns) {
        const TableCell *cell = printer_cell(printer, column);
        if (!cell->type)
            continue;
        if (g_strcmp0(group, column->spec.group) != 0) {
            if (group && !is_group_null)
                table_output_close_object(output);
            group = column->spec.group;
            is_group_null = group && column->spec.nulls_group && cell->type == CELL_NULL;
            if (is_group_null)
                write_member(output, group, column, cell);
            else if (group)
                table_output_open_object(output, group);
        }
        if (!is_group_null)
            write_member(output, column->spec.key, column, cell);
    }
    if (group && !is_group_null)
        table_output_close_object(output);
}

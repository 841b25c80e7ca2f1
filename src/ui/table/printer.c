#include "ui/table/printer.h"

#include "ui/table/formats.h"

TablePrinter *printer_new(TableOutput *output, const TableStyle *style)
{
    TablePrinter *printer = g_new(TablePrinter, 1);
    *printer = (TablePrinter){.output = output,
                              .style = *style,
                              .columns = ARRAY_OF(ShownColumn),
                              .cells = ARRAY_OF(TableCell)};
    if (style->parent)
        style->parent->child = printer;
    return printer;
}

static void unset_cell(TableCell *cell)
{
    if (cell->type == CELL_JSON)
        json_decref(cell->json);
    cell->type = CELL_UNSET;
}

static void unset_row(TablePrinter *printer)
{
    FOR_EACH(TableCell, cell, printer->cells) {
        unset_cell(cell);
        cell->colour = NULL;
    }
}

void printer_free(TablePrinter *printer)
{
    FOR_EACH(TableCell, cell, printer->cells) {
        unset_cell(cell);
        if (cell->composed)
            g_string_free(cell->composed, true);
    }
    g_array_unref(printer->cells);
    g_array_unref(printer->columns);
    g_free(printer);
}

void printer_add_column(TablePrinter *printer, unsigned id, const TableColumn *column)
{
    if (!(printer->output->format == TABLE_TEXT ? column->heading : column->key))
        return;
    ARRAY_ADD(ShownColumn, printer->columns, .spec = *column, .id = id);
    ARRAY_SLOT(TableCell, printer->cells, id)->is_shown = true;
}

void printer_add_columns(TablePrinter *printer, const TableColumn *columns, size_t count)
{
    for (unsigned id = 0; id < count; id++)
        printer_add_column(printer, id, &columns[id]);
}

bool printer_shows(const TablePrinter *printer, unsigned id)
{
    return id < printer->cells->len && g_array_index(printer->cells, TableCell, id).is_shown;
}

void printer_begin(TablePrinter *printer)
{
    TableOutput *output = printer->output;
    if (output->format == TABLE_CSV && !output->has_csv_heading)
        csv_write_line(printer, true);
    output->has_csv_heading = true;
    if (output->json_style != JSON_STYLE_LINES)
        table_output_open_array(output, printer->style.key);
}

void printer_end(TablePrinter *printer)
{
    if (printer->output->json_style != JSON_STYLE_LINES)
        table_output_close_array(printer->output);
}

static inline TableCell *set_cell(TablePrinter *printer, unsigned id, unsigned type)
{
    TableCell *cell = ARRAY_SLOT(TableCell, printer->cells, id);
    unset_cell(cell);
    cell->type = type;
    return cell;
}

void printer_set_null(TablePrinter *printer, unsigned id)
{
    set_cell(printer, id, CELL_NULL);
}

void printer_set_text(TablePrinter *printer, unsigned id, const char *text)
{
    set_cell(printer, id, text ? CELL_TEXT : CELL_NULL)->text = text;
}

GString *printer_compose(TablePrinter *printer, unsigned id)
{
    TableCell *cell = set_cell(printer, id, CELL_TEXT);
    cell->text = NULL;
    cell->composed = cell->composed ?: g_string_new(NULL);
    return g_string_truncate(cell->composed, 0);
}

void printer_set_unsigned(TablePrinter *printer, unsigned id, u64 value)
{
    set_cell(printer, id, CELL_UNSIGNED)->natural = value;
}

void printer_set_signed(TablePrinter *printer, unsigned id, i64 value)
{
    set_cell(printer, id, CELL_SIGNED)->integer = value;
}

void printer_set_real(TablePrinter *printer, unsigned id, double value, int decimals)
{
    TableCell *cell = set_cell(printer, id, isfinite(value) ? CELL_REAL : CELL_NULL);
    cell->real = value;
    cell->decimals = decimals;
}

void printer_set_bool(TablePrinter *printer, unsigned id, bool value)
{
    set_cell(printer, id, CELL_BOOL)->natural = value;
}

void printer_set_json(TablePrinter *printer, unsigned id, json_t *value)
{
    set_cell(printer, id, value ? CELL_JSON : CELL_NULL)->json = value;
}

void printer_set_colour(TablePrinter *printer, unsigned id, const char *colour)
{
    ARRAY_SLOT(TableCell, printer->cells, id)->colour = colour && *colour ? colour : NULL;
}

void printer_open_row(TablePrinter *printer)
{
    /* CSV repeats the values in each inner row, so it keeps them until the row is closed. */
    if (printer->output->format == TABLE_CSV)
        return;
    table_output_open_object(printer->output, NULL);
    if (printer->output->format == TABLE_JSON)
        json_write_row(printer);
    else if (printer->columns->len)
        text_format_write_row(printer);
    unset_row(printer);
}

static void close_csv_row(TablePrinter *printer)
{
    TablePrinter *outermost = printer;
    while (outermost->style.parent) {
        outermost = outermost->style.parent;
        outermost->has_inner_rows = true;
    }
    if (!printer->has_inner_rows)
        csv_write_line(outermost, false);
    printer->has_inner_rows = false;
    unset_row(printer);
}

bool printer_close_row(TablePrinter *printer)
{
    TableOutput *output = printer->output;
    if (output->format == TABLE_CSV)
        close_csv_row(printer);
    table_output_close_object(output);
    return !output->terminal || terminal_write_if_full(output->terminal, output->out);
}

bool printer_write_row(TablePrinter *printer)
{
    printer_open_row(printer);
    return printer_close_row(printer);
}

void printer_write_members(TablePrinter *printer)
{
    if (printer->output->format == TABLE_JSON)
        json_write_row(printer);
    unset_row(printer);
}

void printer_measure_row(TablePrinter *printer)
{
    if (printer->output->format == TABLE_TEXT && !printer->output->separator)
        text_format_measure_row(printer);
    unset_row(printer);
}

/*
 * The table printer. A command declares its columns once and gives each row's values once, and gets
 * padded text, separated text, CSV or JSON, as its TableOutput says. Rows are written as they come.
 *
 *     g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.key = "rows"});
 *     printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
 *     printer_begin(printer);
 *     printer_write_heading(printer);
 *     FOR_EACH(Call, call, calls) {
 *         printer_set_text(printer, NAME, call->name);
 *         printer_set_unsigned(printer, TIME, call->ns);
 *         printer_write_row(printer);
 *     }
 *     printer_end(printer);
 *
 * All text is taken to be untrusted: in every format, control characters and invalid UTF-8 become
 * \xNN. No format depends on the locale.
 */
#pragma once

#include "ui/table/table_layout.h"
#include "ui/table/table_output.h"

#include <math.h>

TablePrinter *printer_new(TableOutput *output, const TableStyle *style);
void printer_free(TablePrinter *printer);

/* Columns appear in the order in which they are added. `id` is a small number that names the value
 * to show. Two columns may share one, so that a value has different places in text and in JSON. */
void printer_add_column(TablePrinter *printer, unsigned id, const TableColumn *column);
/* Each column's id is its index. */
void printer_add_columns(TablePrinter *printer, const TableColumn *columns, size_t count);

/* Around the rows. A CSV output has one line of keys, so all its tables must have the same. */
void printer_begin(TablePrinter *printer);
void printer_end(TablePrinter *printer);

/* These two write only text. A rule underlines each heading, and separated text has none. */
void printer_write_heading(TablePrinter *printer);
void printer_write_rule(TablePrinter *printer, char stroke);

/*
 * The values of the next row, in any order. A value without a column in this format is ignored.
 * One that is not set is blank in text and CSV, and is left out of JSON.
 */
void printer_set_null(TablePrinter *printer, unsigned id);
/* `text` is not copied. NULL is null. */
void printer_set_text(TablePrinter *printer, unsigned id, const char *text);
/* Returns an empty string, for the caller to write the value in. */
GString *printer_compose(TablePrinter *printer, unsigned id);
void printer_set_unsigned(TablePrinter *printer, unsigned id, u64 value);
void printer_set_signed(TablePrinter *printer, unsigned id, i64 value);
/* `decimals` is for text, and for JSON_STYLE_LINES. NaN and infinity are null. */
void printer_set_real(TablePrinter *printer, unsigned id, double value, int decimals);
/* "yes" or "no" in text. */
void printer_set_bool(TablePrinter *printer, unsigned id, bool value);
/* For a list or a map, which CSV holds as JSON text. Takes over `value`. */
void printer_set_json(TablePrinter *printer, unsigned id, json_t *value);
/* An escape sequence for the value in text; or NULL. */
void printer_set_colour(TablePrinter *printer, unsigned id, const char *colour);

/* Whether this format shows a value, for one that is costly to make. */
bool printer_shows(const TablePrinter *printer, unsigned id);

/* Writes the row and unsets its values. False once nobody reads the output. */
bool printer_write_row(TablePrinter *printer);
/* The same in two steps, between which a row's inner tables go. */
void printer_open_row(TablePrinter *printer);
bool printer_close_row(TablePrinter *printer);

/* Writes the row's values as members of the open JSON object, and nothing in other formats. */
void printer_write_members(TablePrinter *printer);

/* To fit columns to their content, give each row twice, and end it with this the first time. It
 * widens the columns whose values are set to hold those and their headings, and unsets them. */
void printer_measure_row(TablePrinter *printer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TablePrinter, printer_free)

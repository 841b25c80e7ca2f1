/* A table's rows as CSV (RFC 4180) and as JSON. */
#pragma once

#include "ui/table/printer_state.h"

/* `printer` is the outermost table. Its inner tables' columns follow its own. */
void csv_write_heading(const TablePrinter *printer);
void csv_write_row(const TablePrinter *printer);

/* The members of the row's object. */
void json_write_row(const TablePrinter *printer);

/* Quotes the field that was appended since `start`, if it has a quote or the separator in it. */
void csv_quote_if_needed(GString *out, size_t start, const char *separator);

/* As "%.*f" in the C locale. */
void decimal_write(double value, int decimals, GString *out);

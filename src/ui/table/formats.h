/* What the printer shares with its formats. Commands include printer.h. */
#pragma once

#include "ui/table/table_layout.h"
#include "ui/table/table_output.h"

typedef struct {
    enum {
        CELL_UNSET,
        CELL_NULL,
        CELL_TEXT,
        CELL_UNSIGNED,
        CELL_SIGNED,
        CELL_REAL,
        CELL_BOOL,
        CELL_JSON
    } type;
    union {
        const char *text; /* NULL: it is in `composed` */
        u64 natural;      /* also for CELL_BOOL */
        i64 integer;
        double real;
        json_t *json;
    };
    int decimals;
    bool is_shown;
    const char *colour;
    GString *composed;
} TableCell;

typedef struct {
    TableColumn spec;
    unsigned id;
} ShownColumn;

struct TablePrinter {
    TableOutput *output;
    TableStyle style;
    GArray *columns; /* ShownColumn: only those that the format has */
    GArray *cells;   /* TableCell, by id */
    TablePrinter *child;
    bool has_inner_rows; /* of the open row, in CSV */
};

static inline TableCell *printer_cell(const TablePrinter *printer, const ShownColumn *column)
{
    return &g_array_index(printer->cells, TableCell, column->id);
}

static inline const char *cell_text(const TableCell *cell)
{
    return cell->text ?: cell->composed->str;
}

void text_format_write_row(const TablePrinter *printer);
void text_format_measure_row(const TablePrinter *printer);

/* `printer` is the outermost table. Its inner tables' columns follow its own. */
void csv_write_line(const TablePrinter *printer, bool is_heading);

/* The members of the row's object. */
void json_write_row(const TablePrinter *printer);

/* Quotes the field that was appended since `start`, if it has a quote or the separator in it. */
void csv_quote_if_needed(GString *out, size_t start, const char *separator);

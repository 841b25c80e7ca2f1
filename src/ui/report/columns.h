/* Which columns a report's table has, and how wide each is, for its text and for the browser. */
#pragma once

#include "profile/histogram.h"
#include "ui/short_name.h"
#include "ui/table/printer.h"

enum { LEAST_NAME_WIDTH = 24 };

typedef struct {
    const Field *field;
    const char *header;
    u32 key; /* the index of its text in a row's cells, unless the field is a sum */
    int width;
} ReportColumn;

/* `widths` has an int for each of the first columns. Where it is NULL, short or 0, a column fits
 * its content. A hierarchy's keys share one more column, which is not among these. */
GArray *columns_new(const Histogram *histogram, const HistogramTable *table, const GArray *widths);

/* The heading of the column that a hierarchy's keys share. */
char *columns_level_names(const Query *query);

/* The length of the "[k] " or "[.] " before a symbol; or 0. */
int column_mode_length(const char *cell);

/* Adds every cell to `names`, so that no shortened cell looks like another. */
void columns_add_names(const Query *query, const GPtrArray *rows, ShortNames *names);
/* Shortens a cell to `width`. A symbol keeps its "[k] ", though it may lose its start. */
void column_write_fitted(ShortNames *names, const char *text, int width, GString *out);

/* A row's share of one of the table's events; 0 if the sum is a count. */
double row_sum_percent(RowSum row_sum, const HistogramTable *table, const Row *row, u32 member);
/* Gives the printer that share, or that count. */
void row_sum_set_cell(TablePrinter *printer, unsigned id, RowSum row_sum,
                      const HistogramTable *table, const Row *row, u32 member);

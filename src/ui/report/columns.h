/* The columns of a table of rows, and how wide each is. */
#pragma once

#include "profile/histogram.h"
#include "ui/short_name.h"

enum { LEAST_NAME_WIDTH = 24 };

typedef struct {
    const Field *field;
    const char *header;
    u32 key; /* which of a row's cells, unless it is a metric */
    int width;
} Column;

/* `widths` is of int, for the first columns: where it is NULL, short or 0, they are as is needed.
 * A hierarchy's keys share one more column, which is not among these. */
GArray *columns_new(const Histogram *histogram, const Table *table, const GArray *widths);

/* The heading of that one. */
char *columns_level_names(const Query *query);

/* Makes known the cells that a shortened one must not look like. */
void columns_add_names(const Query *query, const GPtrArray *rows, ShortNames *names);
void column_write_fitted(ShortNames *names, const char *text, int width, GString *out);

/* What a metric's column has for one of the table's events. */
void column_write_metric(const Column *column, const Table *table, const Row *row, u32 member,
                         int width, GString *out);
/* For choosing its colour: the share, or 0 for a count. */
double column_percent(const Column *column, const Table *table, const Row *row, u32 member);

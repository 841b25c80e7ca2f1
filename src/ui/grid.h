/* A small table whose columns are as wide as their cells. */
#pragma once

#include "base/text.h"

typedef struct {
    GArray *columns;
    GPtrArray *cells; /* row by row */
    GString *cell;    /* the one being written */
    guint rows;
} Grid;

void grid_init(Grid *grid);
void grid_clear(Grid *grid);

/* Starts the row's next cell, and returns where to write it. Every row has the same headings. */
GString *grid_text(Grid *grid, const char *heading);
GString *grid_figure(Grid *grid, const char *heading);
void grid_end_row(Grid *grid);

/* The line of headings, and then one for each row; none if there are no rows. */
GPtrArray *grid_lines(const Grid *grid);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

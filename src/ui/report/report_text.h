/* A report in the layout of perf's --stdio. */
#pragma once

#include "profile/call_tree.h"
#include "ui/terminal.h"

typedef struct {
    const char *separator; /* between columns, which are then not padded; or NULL */
    const GArray *widths;  /* int, for the first columns; 0 or absent: as wide as is needed */
    bool is_quiet;         /* rows only */
    bool uses_colour;
    int width; /* of the screen, if the last column is to be shortened to fit; or 0 */
    /* Writes a table's title in place of the heading that `is_quiet` leaves out; or NULL. */
    void (*introduce)(const Histogram *histogram, const HistogramTable *table, GString *out);
} TextLayout;

/* `trees` yields each row's call graph as the row is printed. NULL: no graphs. */
void report_write_text(const Histogram *histogram, CallTrees *trees, const TextLayout *layout,
                       Terminal *terminal);

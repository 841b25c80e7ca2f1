/* A report in the layout of perf's --stdio. */
#pragma once

#include "profile/histogram.h"
#include "ui/terminal.h"

typedef struct {
    const char *separator; /* between columns, which are then not padded; or NULL */
    const GArray *widths;  /* int, for the first columns; 0 or absent: as wide as is needed */
    bool is_quiet;         /* rows only */
    bool uses_colour;
    int width; /* of the screen, if the last column is to be made to fit it; or 0 */
    /* In place of the heading that `is_quiet` leaves out; or NULL. */
    void (*introduce)(const Histogram *histogram, const Table *table, GString *out);
} TextLayout;

void report_text_write(const Histogram *histogram, const TextLayout *layout, Terminal *terminal);

/* A cell without its padding, and with a '.' wherever the separator was in it. */
void separated_cell_write(const char *text, const char *separator, GString *out);

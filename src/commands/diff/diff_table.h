/* A comparison as text in the layout of perf's diff, or any comparison as CSV or JSON. */
#pragma once

#include "commands/diff/comparison.h"
#include "ui/table/table_output.h"

typedef struct {
    TableFormat format;
    const char *separator; /* between columns, which are then not padded; or NULL */
    bool is_quiet;         /* rows only */
    bool uses_colour, shows_periods, shows_formula, shows_spread;
    bool shows_all; /* rather than the first screen of the default view */
} DiffLayout;

void diff_table_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal);

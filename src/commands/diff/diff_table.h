/* A comparison as text in the layout of perf's diff, as CSV or as JSON. */
#pragma once

#include "commands/diff/comparison.h"
#include "ui/table/table_output.h"

typedef struct {
    TableFormat format;
    const char *separator; /* between columns, which are then not padded; or NULL */
    bool is_quiet;         /* rows only */
    bool uses_colour, shows_periods, shows_formula;
} DiffLayout;

void diff_table_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal);

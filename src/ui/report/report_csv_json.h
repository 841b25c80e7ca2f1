/* A report as CSV, or as one JSON document. docs/report.md has their layouts, which programs rely
 * on. */
#pragma once

#include "profile/call_tree.h"
#include "ui/table/table_output.h"

/* `trees` yields each row's call graph as the row is printed. NULL: no graphs. CSV can hold neither
 * those nor a hierarchy. */
void report_write_csv_or_json(const Histogram *histogram, CallTrees *trees, TableFormat format,
                              Terminal *terminal);

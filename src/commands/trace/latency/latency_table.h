/* The table of timed functions, as text, CSV or JSON. */
#pragma once

#include "commands/trace/latency/timed_function.h"
#include "ui/table/table_output.h"

typedef struct {
    const GPtrArray *functions; /* TimedFunction, each after timed_function_keep_slow */
    const Catalog *catalog;
    u64 lost;
    u64 most_callers; /* 0: not given */
} LatencyResult;

/* Appends a function's name, shortened to leave room on its line. */
void latency_write_name(const char *name, GString *out);

void latency_write_table(const GPtrArray *functions, guint most_rows, GString *out);
/* CSV and JSON have every function, each with its histogram and stacks. */
void latency_write_data(const LatencyResult *result, TableFormat format, GString *out);

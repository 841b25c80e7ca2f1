/* Prints trace's summary. */
#pragma once

#include "commands/trace/call_summary.h"
#include "ui/table/table_output.h"

typedef struct {
    TableFormat format;
    bool shows_errors, shows_runtime;
    u64 most_rows; /* for each thread; 0: all */
} CallSummaryLayout;

void call_summary_write(const CallSummary *summary, const CallSummaryLayout *layout, u64 lost,
                        GString *out);

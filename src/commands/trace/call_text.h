/* A system call's arguments and result, and the summary of many. */
#pragma once

#include "commands/trace/call_summary.h"
#include "ui/table/table_output.h"

/* "name(parameter: value, ...)". Arguments of zero are left out, unless zero has a name. */
void call_write(const Call *call, GString *out);
void call_write_result(const Call *call, GString *out);

/* In double quotes. */
void quoted_write(const char *untrusted, size_t size, GString *out);

typedef struct {
    TableFormat format;
    bool shows_errors, shows_runtime;
    u64 most_rows; /* for each thread; 0: all */
} SummaryLayout;

void call_summary_write(const CallSummary *summary, const SummaryLayout *layout, u64 lost,
                        GString *out);

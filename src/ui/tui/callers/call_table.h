/* The lines of the callers view. Its two lists have the same columns. */
#pragma once

#include "profile/rows.h"
#include "profile/stacks/function_calls.h"
#include "ui/short_name.h"
#include "ui/tui/screen/line.h"

typedef struct {
    const FunctionCalls *calls;
    const HistogramTable *table;
    ShortNames *names;
    bool shows_waits;
    int name_width, line_width, binary_width; /* the last two are 0 if they are not shown */
} CallTable;

/* The name of the caller or callee, or the words that stand in for one. */
const char *call_name(const FunctionCall *call);

void call_table_fit(CallTable *rows, int width);

/* The function's name and its totals. `calls` may be NULL. */
void call_table_write_title(const CallTable *rows, const char *name, int width, StyledLine *line);
void call_table_write_headings(const CallTable *rows, const char *list_name, StyledLine *line);
void call_table_write_row(const CallTable *rows, const FunctionCall *call, StyledLine *line);

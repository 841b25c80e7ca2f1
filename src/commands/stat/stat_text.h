/* What perf prints around the counts of a whole run: a title, the times, and advice. */
#pragma once

#include "commands/stat/stat_table.h"

/* `subject` is such as "'make'" or "process id '123'". `last` are the last run's counts. */
void stat_text_write_report(const StatBlock *block, const char *subject, const CountSet *last,
                            TableOutput *output);

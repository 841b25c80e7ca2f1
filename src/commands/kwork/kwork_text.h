/* Prints the results of `kwork`. In JSON, each table is a member of an object that is open. */
#pragma once

#include "commands/kwork/cpu_usage.h"
#include "commands/kwork/work_sums.h"
#include "ui/table/table_output.h"

void work_sums_write(const WorkSums *sums, bool with_summary, TableOutput *output);

/* Writes a row for each run, as the recording is read. */
Works work_runs_write(WorkQuery query, TableOutput *output);

void usage_write(const Usage *usage, TableOutput *output);

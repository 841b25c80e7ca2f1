/* A scheduler's task as text, and as cells of a table. */
#pragma once

#include "profile/sched/schedule.h"
#include "ui/table/printer.h"

/* "comm[tid]", "comm[tid/pid]" or "<idle>". */
void task_write(const Task *task, GString *out);

/* CSV and JSON show a task in three consecutive columns. `name` is their group, or NULL. */
enum { TASK_CELLS = 3 };
#define TASK_COLUMNS(name)                                                                  \
    {.key = "comm", .group = (name), .nulls_group = true}, {.key = "tid", .group = (name)}, \
    {                                                                                       \
        .key = "pid", .group = (name)                                                       \
    }

/* A NULL task makes the group null. */
void task_set_cells(TablePrinter *printer, unsigned first, const Task *task);

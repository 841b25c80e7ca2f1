/* A recording's threads and mappings, as its records describe them: report --tasks and --mmaps. The
 * model will not do, as it keeps only what naming needs, and drops the mappings of the dead. */
#pragma once

#include "engine/session.h"
#include "ui/table/table_output.h"

/* A forked process shares the list of its parent. */
typedef struct TaskMapping {
    MmapRecord mmap;
    const struct TaskMapping *earlier;
} TaskMapping;

typedef struct ListedTask {
    i32 pid, tid;
    i32 parent_pid;              /* -1 if unknown */
    const char *comm;            /* the last; NULL if unknown */
    const TaskMapping *mappings; /* since the last exec; only in a main thread */
    struct ListedTask *parent;   /* that started it; NULL if unknown */
    struct ListedTask *first_child, *last_child, *next;
} ListedTask;

typedef struct {
    ListedTask root; /* its children are the threads without a parent */
    GPtrArray *all;
    GHashTable *by_tid; /* the latest thread with each */
    Arena arena;
} TaskList;

TaskList *task_list_read(Session *session);
void task_list_free(TaskList *list);

void task_list_write(const TaskList *list, bool with_mappings, TableOutput *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskList, task_list_free)

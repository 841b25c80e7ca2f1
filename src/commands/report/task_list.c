#include "commands/report/task_list.h"

#include "engine/driver.h"

static ListedTask *add_task(TaskList *list, i32 pid, i32 tid)
{
    ListedTask *task = arena_new(&list->arena, ListedTask, 1);
    *task = (ListedTask){.pid = pid, .tid = tid, .parent_pid = -1, .comm = tid ? NULL : "swapper"};
    g_hash_table_insert(list->by_tid, GINT_TO_POINTER(tid), task);
    g_ptr_array_add(list->all, task);
    return task;
}

static ListedTask *find_task(TaskList *list, i32 pid, i32 tid)
{
    return g_hash_table_lookup(list->by_tid, GINT_TO_POINTER(tid)) ?: add_task(list, pid, tid);
}

static bool descends_from(const ListedTask *task, const ListedTask *ancestor)
{
    while (task && task != ancestor)
        task = task->parent;
    return task;
}

/* The recorder describes running threads with forks of no time, in any order. */
static void apply_fork(TaskList *list, const Record *record, bool is_synthesized)
{
    TaskRecord fork;
    if (!record_decode_task(record, &fork))
        return;
    ListedTask *parent =
        fork.parent_tid > 0 ? find_task(list, fork.parent_pid, fork.parent_tid) : NULL;
    ListedTask *task = (is_synthesized ? find_task : add_task)(list, fork.pid, fork.tid);
    task->parent_pid = fork.parent_pid;
    if (!parent || (is_synthesized && descends_from(parent, task)))
        return;
    task->parent = parent;
    task->comm = task->comm ?: parent->comm;
    if (!is_synthesized && fork.pid == fork.tid)
        task->mappings = find_task(list, parent->pid, parent->pid)->mappings;
}

static void apply_comm(TaskList *list, const Record *record)
{
    CommRecord comm;
    if (!record_decode_comm(record, &comm) || record_is_command_line(record))
        return;
    ListedTask *task = find_task(list, comm.pid, comm.tid);
    task->comm = arena_strdup(&list->arena, comm.name);
    if (record_is_exec(record))
        task->mappings = NULL;
}

static void apply_mmap(TaskList *list, const Record *record)
{
    TaskMapping mapping;
    if (!record_decode_mmap(record, &mapping.mmap) || mapping.mmap.pid < 0 ||
        record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL)
        return;
    ListedTask *process = find_task(list, mapping.mmap.pid, mapping.mmap.pid);
    mapping.mmap.path = arena_strdup(&list->arena, mapping.mmap.path);
    mapping.earlier = process->mappings;
    process->mappings = arena_copy(&list->arena, &mapping, sizeof mapping);
}

static void visit(void *context, Worker *worker)
{
    const Record *record = &worker->current->record;
    if (record->type == PERF_RECORD_FORK)
        apply_fork(context, record,
                   record->misc & PERF_RECORD_MISC_FORK_EXEC ||
                       (!worker->sample.time && header_is_timed(worker->session->header)));
    else if (record->type == PERF_RECORD_COMM)
        apply_comm(context, record);
    else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_mmap(context, record);
    else if (record->type == PERF_RECORD_SAMPLE && worker->sample.tid >= 0)
        find_task(context, worker->sample.pid, worker->sample.tid);
}

/* A process's threads come before its child processes. */
static int compare_ids(const void *left, const void *right)
{
    const ListedTask *a = *(ListedTask *const *)left, *b = *(ListedTask *const *)right;
    return COMPARE(a->pid == a->tid, b->pid == b->tid) ?: COMPARE(a->tid, b->tid);
}

static void link_children(TaskList *list)
{
    g_ptr_array_sort(list->all, compare_ids);
    FOR_EACH_POINTER(ListedTask, task, list->all) {
        ListedTask *process = g_hash_table_lookup(list->by_tid, GINT_TO_POINTER(task->pid));
        if (!task->parent && process && !descends_from(process, task))
            task->parent = process;
        ListedTask *parent = task->parent = task->parent ?: &list->root;
        *(parent->last_child ? &parent->last_child->next : &parent->first_child) = task;
        parent->last_child = task;
    }
}

TaskList *task_list_read(Session *session)
{
    TaskList *list = g_new(TaskList, 1);
    *list = (TaskList){.all = g_ptr_array_new(), .by_tid = g_hash_table_new(NULL, NULL)};
    drive_ordered(session, &(Visitor){.context = list,
                                      .visit = visit,
                                      .wants_every_record = true,
                                      .skips_completion = true,
                                      .is_sequential = true});
    link_children(list);
    return list;
}

void task_list_free(TaskList *list)
{
    g_ptr_array_unref(list->all);
    g_hash_table_unref(list->by_tid);
    arena_clear(&list->arena);
    g_free(list);
}

#include "record/side_band/target_processes.h"

#include <errno.h>

enum { FIRST_PRUNING = 1024 };

struct TargetProcesses {
    const Measurement *measurement;
    GHashTable *pids;
    /* Forked before the attach: they have no events, so no EXIT records either. */
    GHashTable *earlier_children;
    guint prune_at;
};

static void note_earlier_children(TargetProcesses *targets, const GArray *parents)
{
    FOR_EACH(pid_t, parent, parents) {
        g_autoptr(GArray) children = process_children(*parent);
        FOR_EACH(pid_t, child, children)
            if (!sorted_ints_have(targets->measurement->target.pids, *child))
                g_hash_table_add(targets->earlier_children, GINT_TO_POINTER(*child));
    }
}

TargetProcesses *target_processes_new(const Measurement *measurement)
{
    TargetProcesses *targets = g_new(TargetProcesses, 1);
    *targets = (TargetProcesses){.measurement = measurement,
                                 .pids = g_hash_table_new(NULL, NULL),
                                 .earlier_children = g_hash_table_new(NULL, NULL),
                                 .prune_at = FIRST_PRUNING};
    if (measurement->target.inherits) {
        note_earlier_children(targets, measurement->target.pids);
        note_earlier_children(targets, measurement->target.tids);
    }
    return targets;
}

void target_processes_free(TargetProcesses *targets)
{
    g_hash_table_unref(targets->pids);
    g_hash_table_unref(targets->earlier_children);
    g_free(targets);
}

bool target_processes_is_system_wide(const TargetProcesses *targets)
{
    return targets->measurement->target.kind == TARGET_CPUS;
}

bool target_processes_has(const TargetProcesses *targets, pid_t pid)
{
    return target_processes_is_system_wide(targets) ||
           g_hash_table_contains(targets->pids, GINT_TO_POINTER(pid));
}

static gboolean has_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    return kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH;
}

/* An EXIT record is not enough to forget a process, which can outlive its main thread. */
static void prune(TargetProcesses *targets)
{
    g_hash_table_foreach_remove(targets->pids, has_gone, NULL);
    g_hash_table_foreach_remove(targets->earlier_children, has_gone, NULL);
    targets->prune_at = FIRST_PRUNING + 2 * g_hash_table_size(targets->pids);
}

void target_processes_add(TargetProcesses *targets, pid_t pid)
{
    if (target_processes_is_system_wide(targets))
        return;
    g_hash_table_add(targets->pids, GINT_TO_POINTER(pid));
    if (g_hash_table_size(targets->pids) >= targets->prune_at)
        prune(targets);
}

static GArray *sorted_pids(GHashTable *set)
{
    GArray *pids = ARRAY_OF(pid_t);
    g_autoptr(GList) keys = g_hash_table_get_keys(set);
    for (GList *key = keys; key; key = key->next)
        ARRAY_ADD(pid_t, pids, GPOINTER_TO_INT(key->data));
    g_array_sort(pids, compare_ints);
    return pids;
}

GArray *target_processes_list(TargetProcesses *targets)
{
    if (target_processes_is_system_wide(targets))
        return process_ids();
    prune(targets); /* before an unrelated process can reuse an exited one's pid */
    FOR_EACH(ThreadStatus, thread, targets->measurement->target.threads)
        g_hash_table_add(targets->pids, GINT_TO_POINTER(thread->pid));
    return sorted_pids(targets->pids);
}

GArray *target_processes_earlier_children(const TargetProcesses *targets)
{
    return sorted_pids(targets->earlier_children);
}

GArray *target_processes_search(TargetProcesses *targets)
{
    GArray *pids = target_processes_list(targets);
    if (target_processes_is_system_wide(targets) || !targets->measurement->target.inherits)
        return pids;
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) children = process_children(g_array_index(pids, pid_t, i));
        FOR_EACH(pid_t, child, children)
            if (!g_hash_table_contains(targets->earlier_children, GINT_TO_POINTER(*child)) &&
                g_hash_table_add(targets->pids, GINT_TO_POINTER(*child)))
                g_array_append_val(pids, *child);
    }
    g_array_sort(pids, compare_ints);
    return pids;
}

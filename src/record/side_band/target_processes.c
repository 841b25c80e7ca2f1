#include "record/side_band/target_processes.h"

#include <errno.h>

enum { FIRST_PRUNING = 1024 };

struct Roster {
    const Watch *watch;
    GHashTable *pids;
    GHashTable *earlier_children; /* which have no events, so that not even their exits are heard */
    guint prune_at;
};

static void add_all(GHashTable *set, const GArray *pids)
{
    FOR_EACH(pid_t, pid, pids)
        g_hash_table_add(set, GINT_TO_POINTER(*pid));
}

static void note_earlier_children(Roster *roster, const GArray *parents)
{
    FOR_EACH(pid_t, parent, parents) {
        g_autoptr(GArray) children = process_children(*parent);
        add_all(roster->earlier_children, children);
    }
}

Roster *roster_new(const Watch *watch)
{
    Roster *roster = g_new(Roster, 1);
    *roster =
        (Roster){watch, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), FIRST_PRUNING};
    if (watch->target.inherits) {
        note_earlier_children(roster, watch->target.pids);
        note_earlier_children(roster, watch->target.tids);
    }
    return roster;
}

void roster_free(Roster *roster)
{
    g_hash_table_unref(roster->pids);
    g_hash_table_unref(roster->earlier_children);
    g_free(roster);
}

bool roster_is_everyone(const Roster *roster)
{
    return roster->watch->target.kind == TARGET_CPUS;
}

bool roster_has(const Roster *roster, pid_t pid)
{
    return roster_is_everyone(roster) || g_hash_table_contains(roster->pids, GINT_TO_POINTER(pid));
}

static gboolean has_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    return kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH;
}

/* An exit record will not do for forgetting one, as a process can outlive its main thread. */
static void prune(Roster *roster)
{
    g_hash_table_foreach_remove(roster->pids, has_gone, NULL);
    g_hash_table_foreach_remove(roster->earlier_children, has_gone, NULL);
    roster->prune_at = FIRST_PRUNING + 2 * g_hash_table_size(roster->pids);
}

void roster_see_fork(Roster *roster, pid_t pid)
{
    if (roster_is_everyone(roster))
        return;
    g_hash_table_add(roster->pids, GINT_TO_POINTER(pid));
    if (g_hash_table_size(roster->pids) >= roster->prune_at)
        prune(roster);
}

GArray *roster_list(Roster *roster)
{
    if (roster_is_everyone(roster))
        return process_ids();
    prune(roster); /* before a stranger can be given the id of one that has gone */
    FOR_EACH(ThreadStatus, thread, roster->watch->target.threads)
        g_hash_table_add(roster->pids, GINT_TO_POINTER(thread->pid));
    GArray *pids = ARRAY_OF(pid_t);
    g_autoptr(GList) keys = g_hash_table_get_keys(roster->pids);
    for (GList *key = keys; key; key = key->next)
        g_array_append_vals(pids, &(pid_t){GPOINTER_TO_INT(key->data)}, 1);
    g_array_sort(pids, compare_ints);
    return pids;
}

GArray *roster_search(Roster *roster)
{
    GArray *pids = roster_list(roster);
    if (roster_is_everyone(roster) || !roster->watch->target.inherits)
        return pids;
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) children = process_children(g_array_index(pids, pid_t, i));
        FOR_EACH(pid_t, child, children)
            if (!g_hash_table_contains(roster->earlier_children, GINT_TO_POINTER(*child)) &&
                g_hash_table_add(roster->pids, GINT_TO_POINTER(*child)))
                g_array_append_val(pids, *child);
    }
    g_array_sort(pids, compare_ints);
    return pids;
}

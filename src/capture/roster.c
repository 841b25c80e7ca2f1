#include "capture/roster.h"

#include <errno.h>

enum { FIRST_PRUNING = 1024 };

struct Roster {
    const Watch *watch;
    bool follows;
    GHashTable *pids;
    guint prune_at;
};

Roster *roster_new(const Watch *watch, bool follows)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){watch, follows && watch->target.kind != TARGET_CPUS,
                       g_hash_table_new(NULL, NULL), FIRST_PRUNING};
    return roster;
}

void roster_free(Roster *roster)
{
    g_hash_table_unref(roster->pids);
    g_free(roster);
}

static gboolean has_gone(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
    return kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH;
}

/* An exit record will not do for forgetting one, as a process can outlive its main thread. */
static void prune(Roster *roster)
{
    g_hash_table_foreach_remove(roster->pids, has_gone, NULL);
    roster->prune_at = FIRST_PRUNING + 2 * g_hash_table_size(roster->pids);
}

void roster_see_fork(Roster *roster, pid_t pid)
{
    if (!roster->follows)
        return;
    g_hash_table_add(roster->pids, GINT_TO_POINTER(pid));
    if (g_hash_table_size(roster->pids) >= roster->prune_at)
        prune(roster);
}

/* A child that was forked before the tracker started has the events, but no record of its birth. */
static void add_family(GHashTable *set, pid_t pid, bool with_children)
{
    if (!g_hash_table_add(set, GINT_TO_POINTER(pid)) || !with_children)
        return;
    g_autoptr(GArray) children = process_children(pid);
    FOR_EACH(pid_t, child, children)
        add_family(set, *child, true);
}

GArray *roster_list(Roster *roster)
{
    const Watch *watch = roster->watch;
    if (watch->target.kind == TARGET_CPUS)
        return process_ids();
    prune(roster); /* before a stranger can be given the id of one that has gone */
    FOR_EACH(ThreadStatus, thread, watch->target.threads)
        add_family(roster->pids, thread->pid, watch->target.inherits && !watch->has_started);
    GArray *pids = ARRAY_OF(pid_t);
    g_autoptr(GList) keys = g_hash_table_get_keys(roster->pids);
    for (GList *key = keys; key; key = key->next)
        g_array_append_vals(pids, &(pid_t){GPOINTER_TO_INT(key->data)}, 1);
    g_array_sort(pids, compare_ints);
    return pids;
}

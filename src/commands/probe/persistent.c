#include "commands/probe/persistent.h"

#include "commands/probe/name_filter.h"
#include "probe/dynamic_events.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* An event whose reader has just exited stays in use until the kernel has closed it. */
enum { BUSY_TRIES = 20, BUSY_PAUSE_US = 25000 };

static bool add(void *tracefs, const ProbeDefinition *definition, GError **error)
{
    return dynamic_events_add(*(int *)tracefs, definition, error);
}

bool persistent_probes_add(int tracefs, GArray *plan, MessageFunction *notify, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool is_added = probe_plan_apply(plan, add, &tracefs, notify, error);
    if (!is_added)
        FOR_EACH(ProbeDefinition, definition, plan)
            dynamic_events_remove(tracefs, definition->group, definition->event);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_added;
}

GArray *persistent_probes_find(int tracefs, const char *filter, GError **error)
{
    g_autoptr(GArray) all = dynamic_events_list(tracefs, error);
    if (!all)
        return NULL;
    GArray *found = ARRAY_OF(ProbeDefinition);
    FOR_EACH(ProbeDefinition, definition, all)
        if (name_filter_passes(filter, definition->group, definition->event))
            g_array_append_vals(found, definition, 1);
    return found;
}

static bool remove_one(int tracefs, const ProbeDefinition *definition, unsigned *tries)
{
    while (!dynamic_events_remove(tracefs, definition->group, definition->event)) {
        if (errno != EBUSY || ++*tries >= BUSY_TRIES)
            return false;
        usleep(BUSY_PAUSE_US);
    }
    return true;
}

bool persistent_probes_remove(int tracefs, const GArray *definitions, bool is_dry,
                              GPtrArray *removed, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned tries = 0;
    FOR_EACH(ProbeDefinition, definition, definitions) {
        if (!g_hash_table_add(seen, probe_definition_name(definition)))
            continue;
        if (is_dry || remove_one(tracefs, definition, &tries))
            g_ptr_array_add(removed, probe_definition_name(definition));
        else if (!*error)
            error_set(error, error_kind(errno), "cannot remove %s:%s: %s", definition->group,
                      definition->event,
                      errno == EBUSY    ? "it is in use (end what is recording it)"
                      : errno == EACCES ? "no permission (run perch with sudo)"
                                        : g_strerror(errno));
    }
    return !*error;
}

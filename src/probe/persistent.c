#include "probe/persistent.h"

#include "probe/registry.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* An event whose reader has just exited stays in use until the kernel has closed it. */
enum { BUSY_TRIES = 20, BUSY_PAUSE_US = 25000 };

static bool add(void *tracefs, const ProbeDefinition *definition, GError **error)
{
    return probe_registry_add(*(int *)tracefs, definition, error);
}

bool persistent_probes_add(int tracefs, ProbePlan *plan, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool is_added = probe_plan_apply(plan, add, &tracefs, error);
    for (guint i = 0; !is_added && i < plan->definitions->len; i++) {
        const ProbeDefinition *definition = plan->definitions->pdata[i];
        probe_registry_remove(tracefs, definition->group, definition->event);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_added;
}

GPtrArray *persistent_probes_find(int tracefs, const NameFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) all = probe_registry_list(tracefs, error);
    if (!all)
        return NULL;
    GPtrArray *found = POINTERS_FREED_BY(probe_definition_free);
    FOR_EACH_POINTER(ProbeDefinition, definition, all)
        if (name_filter_passes_event(filter, definition->group, definition->event))
            g_ptr_array_add(found, probe_definition_copy(definition));
    return found;
}

static bool remove_one(int tracefs, const ProbeDefinition *definition, unsigned *tries)
{
    while (!probe_registry_remove(tracefs, definition->group, definition->event)) {
        if (errno != EBUSY || ++*tries >= BUSY_TRIES)
            return false;
        usleep(BUSY_PAUSE_US);
    }
    return true;
}

bool persistent_probes_remove(int tracefs, const GPtrArray *definitions, bool is_dry,
                              GPtrArray *removed, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned tries = 0;
    FOR_EACH_POINTER(ProbeDefinition, definition, definitions) {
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

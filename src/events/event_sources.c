#include "events/event_sources.h"

#include "base/file/file.h"
#include "system/tracefs.h"

void event_sources_init(EventSources *sources)
{
    *sources = (EventSources){.pmus = pmus_load(), .tracefs = -1};
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        sources->core_count += pmu->is_core;
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        pmu->is_one_kind = pmu->is_core && sources->core_count > 1;
}

void event_sources_clear(EventSources *sources)
{
    g_clear_pointer(&sources->table, vendor_table_free);
    g_clear_pointer(&sources->pmus, g_ptr_array_unref);
    fd_close(&sources->tracefs);
    arena_clear(&sources->listed);
}

const VendorTable *event_sources_table(EventSources *sources, GError **error)
{
    return sources->table = sources->table ?: vendor_table_load(sources->pmus, error);
}

int event_sources_tracefs(EventSources *sources, GError **error)
{
    return sources->tracefs = sources->tracefs >= 0 ? sources->tracefs : tracefs_open(error);
}

bool event_sources_alias(const EventSources *sources, const Pmu *pmu, const char *name,
                         Alias *alias)
{
    if (pmu_alias(pmu, name, alias))
        return true;
    const VendorEvent *event =
        sources->table ? vendor_table_event(sources->table, pmu, name) : NULL;
    if (event)
        *alias = event->alias;
    return event;
}

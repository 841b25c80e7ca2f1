#include "events/event_sources.h"

#include "base/error.h"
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

bool event_sources_choose_core(EventSources *sources, const char *kind, GError **error)
{
    g_autofree char *name = g_strconcat("cpu_", kind, NULL);
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (pmu->is_core && (str_equal(pmu->name, kind) || str_equal(pmu->name, name)))
            sources->only_core = pmu->name;
    return sources->only_core ||
           fail(error, ERROR_NOT_FOUND, "--cputype: this machine has no cores of the kind '%s'",
                kind);
}

bool event_sources_choose_pmus(EventSources *sources, const char *pattern, GError **error)
{
    FOR_EACH_POINTER(Pmu, pmu, sources->pmus)
        if (pmu_matches(pmu, pattern))
            sources->only_pmu = pattern;
    return sources->only_pmu ||
           fail(error, ERROR_NOT_FOUND,
                "--pmu-filter: this machine has no PMU '%s' (see 'perch list pmu')", pattern);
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

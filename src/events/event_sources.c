#include "events/event_sources.h"

#include "base/file/file.h"
#include "system/tracefs.h"

void lexicon_init(Lexicon *lexicon)
{
    *lexicon = (Lexicon){.pmus = pmus_load(), .tracefs = -1};
    FOR_EACH_POINTER(Pmu, pmu, lexicon->pmus)
        lexicon->core_count += pmu->is_core;
    FOR_EACH_POINTER(Pmu, pmu, lexicon->pmus)
        pmu->is_one_kind = pmu->is_core && lexicon->core_count > 1;
}

void lexicon_clear(Lexicon *lexicon)
{
    g_clear_pointer(&lexicon->table, vendor_table_free);
    g_clear_pointer(&lexicon->pmus, g_ptr_array_unref);
    fd_close(&lexicon->tracefs);
    arena_clear(&lexicon->listed);
}

const VendorTable *lexicon_table(Lexicon *lexicon, GError **error)
{
    return lexicon->table = lexicon->table ?: vendor_table_load(lexicon->pmus, error);
}

int lexicon_tracefs(Lexicon *lexicon, GError **error)
{
    return lexicon->tracefs = lexicon->tracefs >= 0 ? lexicon->tracefs : tracefs_open(error);
}

bool lexicon_alias(const Lexicon *lexicon, const Pmu *pmu, const char *name, Alias *alias)
{
    if (pmu_alias(pmu, name, alias))
        return true;
    const VendorEvent *event =
        lexicon->table ? vendor_table_event(lexicon->table, pmu, name) : NULL;
    if (event)
        *alias = event->alias;
    return event;
}

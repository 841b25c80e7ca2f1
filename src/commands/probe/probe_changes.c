#include "commands/probe/probe_changes.h"

#include "base/file/file.h"
#include "commands/probe/description.h"
#include "commands/probe/name_filter.h"
#include "commands/probe/persistent.h"
#include "commands/probe/probe_text.h"
#include "probe/dynamic_events.h"
#include "probe/probe_cache.h"
#include "system/tracefs.h"

static void keep_matching(GArray *probes, const char *filter)
{
    for (guint i = probes->len; i--;) {
        g_auto(GStrv) parts = g_strsplit(g_array_index(probes, CachedProbe, i).event, ":", 2);
        if (!name_filter_passes(filter, parts[0], parts[1]))
            g_array_remove_index(probes, i);
    }
}

static int compare_builds(const void *left, const void *right)
{
    const CachedProbe *a = left, *b = right;
    return strcmp(a->file, b->file) ?: strcmp(a->build_id, b->build_id);
}

/* perf also stores the markers, which are read from their files instead. */
static GArray *stored_probes(const char *filter)
{
    GArray *probes = probe_cache_stored(NULL);
    for (guint i = probes->len; i--;)
        if (g_array_index(probes, CachedProbe, i).is_marker)
            g_array_remove_index(probes, i);
    keep_matching(probes, filter);
    return probes;
}

static bool list_cached(const ProbeSettings *settings, const char *filter, GError **error)
{
    if (!name_filter_check(filter, error))
        return false;
    g_autoptr(GArray) probes = probe_cache_markers(), stored = stored_probes(filter);
    keep_matching(probes, filter);
    array_move(probes, stored);
    g_array_sort(probes, compare_builds);
    probe_text_write_cached(probes, settings->out);
    return true;
}

static bool remove_cached(const ProbeSettings *settings, const char *filter, GError **error)
{
    if (!name_filter_check(filter, error))
        return false;
    g_autoptr(GArray) probes = stored_probes(filter);
    FOR_EACH(CachedProbe, probe, probes) {
        if (!settings->is_dry && !probe_cache_remove(probe, error))
            return false;
        probe_text_write_line(probe->spec,
                              g_string_append(settings->messages,
                                              settings->is_dry ? "Would have removed cached event: "
                                                               : "Removed cached event: "));
    }
    return probes->len ||
           fail(error, ERROR_NOT_FOUND,
                "no cached probe fits '%s' (see 'perch probe --cache --list')", filter);
}

/* Each is planned again alone, so that its names do not depend on what else exists now. */
static bool store_each(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    PlanOptions quiet = settings->plan;
    quiet.notify = message_discard;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_set_size(one, 1);
    FOR_EACH_POINTER(char, spec, settings->added) {
        one->pdata[0] = spec;
        g_autoptr(GArray) plan = probe_plan(target, one, &quiet, error);
        if (!plan || !probe_cache_store(target, spec, plan, error))
            return false;
    }
    return true;
}

bool probes_list(const ProbeSettings *settings, GError **error)
{
    const char *filter = settings->filter ?: "*";
    if (settings->uses_cache)
        return list_cached(settings, filter, error);
    auto_fd tracefs = name_filter_check(filter, error) ? tracefs_open(error) : -1;
    g_autoptr(GArray) found = tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!found)
        return false;
    g_autoptr(GArray) descriptions = probe_describe(found);
    probe_text_write_list(descriptions,
                          &(TableOutput){.format = settings->format, .out = settings->out});
    return true;
}

static bool remove_matching(const ProbeSettings *settings, const char *filter, GError **error)
{
    auto_fd tracefs = name_filter_check(filter, error) ? tracefs_open(error) : -1;
    g_autoptr(GArray) found = tracefs >= 0 ? persistent_probes_find(tracefs, filter, error) : NULL;
    if (!found)
        return false;
    /* A deletion before --add only makes room, so it need not match. */
    if (!found->len && !settings->added->len)
        return fail(error, ERROR_NOT_FOUND, "no probe fits '%s' (see 'perch probe --list')",
                    filter);
    g_autoptr(GPtrArray) removed = POINTERS_FREED_BY(g_free);
    const bool is_done = persistent_probes_remove(tracefs, found, settings->is_dry, removed, error);
    FOR_EACH_POINTER(char, name, removed)
        g_string_append_printf(settings->messages, "%s event: %s\n",
                               settings->is_dry ? "Would have removed" : "Removed", name);
    return is_done;
}

bool probes_remove(const ProbeSettings *settings, GError **error)
{
    FOR_EACH_POINTER(char, filter, settings->deleted)
        if (!(settings->uses_cache ? remove_cached : remove_matching)(settings, filter, error))
            return false;
    return true;
}

bool probes_add(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    auto_fd tracefs = tracefs_open(error);
    if (tracefs < 0 || (!settings->is_dry && !dynamic_events_check(tracefs, target->kind, error)))
        return false;
    g_autoptr(GArray) existing = dynamic_events_list(tracefs, error);
    PlanOptions planning = settings->plan;
    planning.existing = settings->is_dry && settings->deleted->len ? NULL : existing;
    g_autoptr(GArray) plan =
        existing ? probe_plan(target, settings->added, &planning, error) : NULL;
    if (!plan)
        return false;
    if (settings->shows_definitions)
        probe_text_write_definitions(plan, settings->messages);
    if (!settings->is_dry && !persistent_probes_add(tracefs, plan, planning.notify, error))
        return false;
    g_autoptr(GArray) descriptions = probe_describe(plan);
    probe_text_write_added(descriptions, settings->is_dry, settings->messages);
    return !settings->uses_cache || settings->is_dry || store_each(settings, target, error);
}

/* Plans the new probes before --del, so that a mistake in them does not lose the old ones. */
bool probes_replace(const ProbeSettings *settings, const ProbeTarget *target, GError **error)
{
    PlanOptions quiet = settings->plan;
    quiet.notify = message_discard;
    g_autoptr(GArray) plan = probe_plan(target, settings->added, &quiet, error);
    return plan && probes_remove(settings, error) && probes_add(settings, target, error);
}

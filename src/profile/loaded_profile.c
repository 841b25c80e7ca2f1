#include "profile/loaded_profile.h"

#include "profile/collect/collect.h"

bool loaded_profile_read(LoadedProfile *loaded, Session *session, const FilterOptions *filter,
                         const ReportOptions *options, GError **error)
{
    *loaded = (LoadedProfile){0};
    if (!filter_init(&loaded->filter, filter, session->header, error) ||
        !query_init(&loaded->query, options, &loaded->filter, session, error))
        return false;
    catalog_set_detail(session->catalog, loaded->query.detail);
    if (options->extra_needs.cpu_history)
        loaded->query.profile.also_visit =
            cpu_history_init(&loaded->history, session, &loaded->filter);
    loaded->profile = profile_collect(session, &loaded->query.profile);
    loaded->cpu_slices = cpu_history_finish(&loaded->history);
    loaded->histogram = histogram_new(loaded->profile, &loaded->query);
    return true;
}

void loaded_profile_clear(LoadedProfile *loaded)
{
    g_clear_pointer(&loaded->histogram, histogram_free);
    g_clear_pointer(&loaded->profile, profile_free);
    cpu_history_clear(&loaded->history);
    query_clear(&loaded->query);
    filter_clear(&loaded->filter);
}

ReportOptions loaded_profile_options_for_stacks(ReportOptions options)
{
    options.sort = "comm";
    options.children = options.group = options.branches = CHOICE_NO;
    options.graph.type = GRAPH_NONE;
    options.relative = true;
    options.extra_needs.stacks = true;
    options.extra_needs.detail |= DETAIL_SYMBOLS;
    return options;
}

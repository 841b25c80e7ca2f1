#include "profile/loaded_profile.h"

bool study_run(Study *study, Session *session, const FilterOptions *filter,
               const ReportOptions *options, GError **error)
{
    *study = (Study){0};
    if (!filter_init(&study->filter, filter, session->header, error) ||
        !query_init(&study->query, options, &study->filter, session, error))
        return false;
    catalog_set_detail(session->catalog, study->query.detail);
    if (options->extras.stays)
        study->query.profile.companion = cpu_history_init(&study->history, session, &study->filter);
    study->profile = profile_collect(session, &study->query.profile);
    study->stays = cpu_history_finish(&study->history);
    study->histogram = histogram_new(study->profile, &study->query);
    return true;
}

void study_clear(Study *study)
{
    g_clear_pointer(&study->histogram, histogram_free);
    g_clear_pointer(&study->profile, profile_free);
    cpu_history_clear(&study->history);
    query_clear(&study->query);
    filter_clear(&study->filter);
}

ReportOptions study_options_for_stacks(ReportOptions options)
{
    options.sort = "comm";
    options.children = options.group = options.branches = CHOICE_NO;
    options.graph.type = GRAPH_NONE;
    options.relative = true;
    options.extras.stacks = true;
    options.extras.detail |= DETAIL_SYMBOLS;
    return options;
}

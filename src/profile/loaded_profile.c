#include "profile/loaded_profile.h"

#include "base/error.h"
#include "profile/collect/symbolize.h"
#include "profile/collect/tally_table.h"
#include "profile/query/query_check.h"
#include "profile/waits/idle_threads.h"

static void count_sample(void *table, Worker *worker)
{
    tally_table_add(table, worker);
}

static void count_batch(void *table, Worker *worker, Batch batch)
{
    tally_table_add_batch(table, worker, batch);
}

static void fit_table(void *table, Pool *pool)
{
    tally_table_fit(table, pool);
}

static void count_and_visit(void *context, Worker *worker)
{
    const Visitor *other = ((TallyTable *)context)->shared.query->also_visit;
    other->visit(other->context, worker);
    if (worker->current->record.type == PERF_RECORD_SAMPLE)
        tally_table_add(context, worker);
}

static void prepare_visitor(void *context)
{
    const Visitor *other = ((TallyTable *)context)->shared.query->also_visit;
    if (other->prepare)
        other->prepare(other->context);
}

/* Per sample the workers only decode, hash and add. Symbols are looked up afterwards, once for each
 * distinct frame. */
static Profile *collect(Session *session, const ProfileQuery *query)
{
    TallyTable table;
    /* A pipe can give a binary's build id after its samples. */
    tally_table_init(&table, query, pool_size(session->pool),
                     session->header->is_pipe ? NULL : session->catalog);
    if (query->also_visit)
        drive_ordered(session, &(Visitor){.context = &table,
                                          .visit = count_and_visit,
                                          .wants_every_record = true,
                                          .is_sequential = true,
                                          .wants_parallelism = query->needs & NEEDS_PARALLELISM,
                                          .prepare = prepare_visitor});
    else
        drive_unordered(session, &(Visitor){.context = &table,
                                            .visit = count_sample,
                                            .visit_batch = count_batch,
                                            .wants_parallelism = query->needs & NEEDS_PARALLELISM,
                                            .end_window = fit_table});
    Profile *profile = tally_table_take_profile(&table, session);
    profile_symbolize(profile, query);
    session_progress(session, NULL, 1);
    return profile;
}

bool loaded_profile_read(LoadedProfile *loaded, Session *session, const FilterOptions *filter,
                         const ReportOptions *options, GError **error)
{
    return loaded_profile_read_visiting(loaded, session, filter, options, NULL, error);
}

bool loaded_profile_read_visiting(LoadedProfile *loaded, Session *session,
                                  const FilterOptions *filter, const ReportOptions *options,
                                  const Visitor *visitor, GError **error)
{
    *loaded = (LoadedProfile){0};
    if (!filter_init(&loaded->filter, filter, session->header, error) ||
        !query_init(&loaded->query, options, &loaded->filter, session, error) ||
        !query_check(&loaded->query, session, error))
        return false;
    if (options->wall && loaded->query.profile.needs & NEEDS_PARALLELISM)
        return fail(error, ERROR_INVALID,
                    "--wall cannot be used with latency or parallelism, as waits have neither");
    catalog_set_detail(session->catalog, loaded->query.detail);
    if (visitor)
        loaded->query.profile.also_visit = visitor;
    else if (options->extra_needs.cpu_history)
        loaded->query.profile.also_visit =
            cpu_history_init(&loaded->history, session, &loaded->filter);
    loaded->profile = collect(session, &loaded->query.profile);
    if (loaded->query.profile.needs & NEEDS_BLOCK && !loaded->profile->tallies->len &&
        session->stats.records[PERF_RECORD_SAMPLE])
        return fail(error, ERROR_UNSUPPORTED,
                    "no branch of the chosen samples has a count of cycles, which older processors "
                    "do not keep (report --branch-stack counts branches)");
    if (loaded->profile->has_sleep_contexts && loaded->query.profile.needs & NEEDS_LIFE)
        loaded->profile->idle_threads = idle_threads_find(loaded->profile);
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

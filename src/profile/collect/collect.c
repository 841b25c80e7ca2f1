#include "profile/collect/collect.h"

#include "profile/collect/data_naming.h"
#include "profile/collect/frame_pointers.h"
#include "profile/collect/naming.h"
#include "profile/collect/tally_table.h"

static void count_sample(void *counters, Worker *worker)
{
    tally_table_add((TallyTable *)counters + worker->number, worker);
}

static void count_and_visit(void *context, Worker *worker)
{
    const Visitor *other = ((TallyTable *)context)->query->also_visit;
    other->visit(other->context, worker);
    if (worker->current->record.type == PERF_RECORD_SAMPLE)
        tally_table_add(context, worker);
}

static void prepare_visitor(void *context)
{
    const Visitor *other = ((TallyTable *)context)->query->also_visit;
    other->prepare(other->context);
}

Profile *profile_collect(Session *session, const ProfileQuery *query)
{
    const unsigned workers = pool_size(session->pool);
    g_autofree TallyTable *counters = g_new(TallyTable, workers);
    for (unsigned i = 0; i < workers; i++)
        tally_table_init(&counters[i], query);
    if (query->also_visit)
        drive_ordered(session, &(Visitor){.context = counters,
                                          .visit = count_and_visit,
                                          .wants_every_record = true,
                                          .is_sequential = true,
                                          .prepare = prepare_visitor});
    else
        drive_unordered(session, &(Visitor){.context = counters, .visit = count_sample});
    for (unsigned i = 1; i < workers; i++)
        tally_table_merge(counters, &counters[i]);
    Profile *profile = tally_table_take_profile(counters, session);
    tally_table_clear(counters);
    profile_name_places(profile, !(query->needs & NEEDS_BRANCH));
    profile_check_chains(profile, query);
    if (query->needs & NEEDS_ACCESS)
        profile_name_data(profile);
    session_progress(session, NULL, 1);
    return profile;
}

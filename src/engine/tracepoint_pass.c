#include "engine/tracepoint_pass.h"

#include "engine/driver.h"

typedef struct {
    const TraceWish *wish; /* NULL if the event is not wanted */
    TraceField fields[MOST_WISHED_FIELDS], tid;
} Plan;

typedef struct {
    Session *session;
    const TracepointPass *pass;
    GArray *plans; /* by event */
    bool is_stopped;
} Run;

static Plan plan_for(const Tracepoint *tracepoint, const TraceWish *wish)
{
    while (wish->tracepoint && !str_equal(wish->tracepoint, tracepoint->name))
        wish++;
    Plan plan = {wish->tracepoint ? wish : NULL, .tid = tracepoint_field(tracepoint, "common_pid")};
    for (size_t i = 0; i < MOST_WISHED_FIELDS; i++)
        plan.fields[i] = tracepoint_field(tracepoint, wish->fields[i] ?: "");
    return plan;
}

static void prepare(void *context)
{
    const Run *run = context;
    const GPtrArray *tracepoints = run->session->tracepoints;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_set_size(run->plans, tracepoints->len);
    /* A tracepoint that was recorded twice tells of everything twice. */
    for (guint i = 0; i < tracepoints->len; i++)
        if (tracepoints->pdata[i] && g_hash_table_add(seen, tracepoints->pdata[i]))
            g_array_index(run->plans, Plan, i) = plan_for(tracepoints->pdata[i], run->pass->wishes);
}

static void visit_sample(const Run *run, Worker *worker)
{
    const Sample *sample = &worker->sample;
    const u32 event = worker->event->index;
    const Plan *plan = &g_array_index(run->plans, Plan, event);
    if (!plan->wish || !sample->raw.size)
        return;
    const bool is_selected = filter_admits(run->pass->filter, sample) &&
                             filter_selects_thread(run->pass->filter, worker->stacks.thread.comm,
                                                   sample->pid, sample->tid);
    const i32 tid = (i32)trace_field_number(&plan->tid, sample->raw);
    run->pass->visit(run->pass->context,
                     &(TraceHit){plan->wish->kind, session_tracepoint(run->session, event),
                                 plan->fields, sample, worker, tid ?: -1 - (i64)sample->cpu,
                                 is_selected});
}

static void visit(void *context, Worker *worker)
{
    Run *run = context;
    const TracepointPass *pass = run->pass;
    const Record *record = &worker->delivery->record;
    if (record->type == PERF_RECORD_SAMPLE)
        visit_sample(run, worker);
    else if (pass->note_loss && record_tells_of_lost_samples(record))
        pass->note_loss(pass->context);
    else if (pass->note_time && record->type == PERF_RECORD_LOST && !run->is_stopped)
        run->is_stopped = !pass->note_time(pass->context, worker->sample.time);
}

static bool goes_on(void *context, G_GNUC_UNUSED Worker *worker)
{
    return !((const Run *)context)->is_stopped;
}

void tracepoint_pass_run(Session *session, const TracepointPass *pass)
{
    g_autoptr(GArray) plans = ARRAY_OF(Plan);
    drive_ordered(session, &(Visitor){&(Run){session, pass, plans}, visit, goes_on,
                                      .wants_every_record = true, .is_sequential = true,
                                      .prepare = prepare});
}

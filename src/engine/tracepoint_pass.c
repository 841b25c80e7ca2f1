#include "engine/tracepoint_pass.h"

static void prepare(void *context)
{
    const TracepointPassState *state = context;
    trace_bind_events(state->pass->specs, state->session->tracepoints, state->bindings);
    if (state->pass->also_visit)
        state->pass->also_visit->prepare(state->pass->also_visit->context);
}

static void visit_sample(const TracepointPassState *state, Worker *worker)
{
    const TracepointPass *pass = state->pass;
    const Sample *sample = &worker->sample;
    const TraceBinding *binding =
        &g_array_index(state->bindings, TraceBinding, worker->event->index);
    if (!binding->kind || !sample->raw.size)
        return;
    const bool is_selected =
        filter_admits(pass->filter, sample) &&
        filter_selects_thread(pass->filter, worker->stacks.thread.comm, sample->pid, sample->tid);
    const i32 tid = (i32)trace_field_number(&binding->tid, sample->raw);
    pass->on_hit(pass->context, &(TraceHit){.kind = binding->kind,
                                            .binding = binding,
                                            .sample = sample,
                                            .worker = worker,
                                            .task = tid ?: -1 - (i64)sample->cpu,
                                            .is_selected = is_selected});
}

static void visit(void *context, Worker *worker)
{
    TracepointPassState *state = context;
    const TracepointPass *pass = state->pass;
    const Record *record = &worker->current->record;
    if (pass->also_visit)
        pass->also_visit->visit(pass->also_visit->context, worker);
    if (record->type == PERF_RECORD_SAMPLE)
        visit_sample(state, worker);
    else if (pass->on_loss && record_reports_lost_samples(record))
        pass->on_loss(pass->context);
    /* A live recorder writes its ticks as LOST records with a count of 0. */
    else if (pass->on_tick && record->type == PERF_RECORD_LOST && !state->is_stopped)
        state->is_stopped = !pass->on_tick(pass->context, worker->sample.time);
}

static bool should_continue(void *context, G_GNUC_UNUSED Worker *worker)
{
    return !((const TracepointPassState *)context)->is_stopped;
}

Visitor tracepoint_pass_visitor(TracepointPassState *state)
{
    return (Visitor){.context = state,
                     .visit = visit,
                     .flush = should_continue,
                     .wants_every_record = true,
                     .is_sequential = true,
                     .prepare = prepare};
}

void tracepoint_pass_run(Session *session, const TracepointPass *pass)
{
    g_autoptr(GArray) bindings = ARRAY_OF(TraceBinding);
    TracepointPassState state = {.session = session, .pass = pass, .bindings = bindings};
    const Visitor visitor = tracepoint_pass_visitor(&state);
    drive_ordered(session, &visitor);
}

#include "analysis/schedule.h"

static void pass_on(void *context, const SchedEvent *event)
{
    const ScheduleReading *reading = context;
    if (filter_admits(reading->filter, &event->worker->sample))
        reading->listener(reading->context, event);
}

static void prepare(void *context)
{
    Schedule *schedule = ((ScheduleReading *)context)->schedule;
    g_array_unref(schedule->formats);
    schedule->formats = sched_formats_new(schedule->session);
}

static void visit(void *context, Worker *worker)
{
    Schedule *schedule = ((ScheduleReading *)context)->schedule;
    const Record *record = &worker->delivery->record;
    if (record->type == PERF_RECORD_SAMPLE)
        schedule_add(schedule, worker->delivery->event->index, &worker->sample,
                     worker->stacks.thread.comm, worker);
    else if (record->type == PERF_RECORD_SWITCH && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        schedule_add_arrival(schedule, &worker->sample, worker);
}

Visitor schedule_visitor(ScheduleReading *reading)
{
    reading->schedule->listener = pass_on;
    reading->schedule->context = reading;
    return (Visitor){reading,
                     visit,
                     .wants_every_record = true,
                     .wants_unsettled = true,
                     .is_sequential = true,
                     .prepare = prepare};
}

bool schedule_read(Schedule *schedule, Session *session, const Filter *filter,
                   SchedListener *listener, void *context, GError **error)
{
    if (!sched_has_switches(session))
        return fail(error,
                    "%s has no sched:sched_switch events with times and CPUs (make one with "
                    "'perch sched record')",
                    reader_path(session->reader));
    ScheduleReading reading = {schedule, filter, listener, context};
    const Visitor visitor = schedule_visitor(&reading);
    drive_ordered(session, &visitor);
    schedule->context = NULL;
    return true;
}

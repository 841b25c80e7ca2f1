#include "record/off_cpu/switch_coverage.h"

#include "kernel/clock.h"
#include "record/off_cpu/switch_records.h"

/* List only threads that have the events, since any other would seem never to wake. The children
 * that a -p process had before the attach have none. */
static void note_threads(const RingReader *reader, u64 time)
{
    const Target *target = &reader->measurement->target;
    const bool is_listed = target->kind == TARGET_LISTED;
    const bool has_whole_processes =
        target->inherits &&
        (is_listed ? !reader->measurement->options->target.tids : target->kind == TARGET_COMMAND);
    if (target->kind != TARGET_CPUS && !has_whole_processes) {
        FOR_EACH(ThreadStatus, thread, target->threads)
            switch_note_pack(reader->notes, NOTE_OF_THREAD,
                             &(Sample){.pid = thread->pid, .tid = thread->tid, .time = time});
        return;
    }
    g_autoptr(GArray) pids =
        is_listed ? g_array_ref(target->pids) : target_processes_list(reader->targets);
    FOR_EACH(pid_t, pid, pids) {
        g_autoptr(GArray) tids = process_thread_ids(*pid);
        FOR_EACH(pid_t, tid, tids)
            switch_note_pack(reader->notes, NOTE_OF_THREAD,
                             &(Sample){.pid = *pid, .tid = *tid, .time = time});
    }
}

void switch_coverage_note(RingReader *reader)
{
    const Measurement *measurement = reader->measurement;
    const EventDescriptor *switches = reader->switches;
    if (reader->records_switches)
        switch_note_pack(reader->notes, NOTE_OF_ROUND,
                         &(Sample){.time = clock_now(switches->spec->event.attr.clockid)});
    if (reader->loss_ended_at && !reader->trouble.switches_lost_until) {
        if (reader->records_switches)
            note_threads(reader, reader->loss_ended_at);
        reader->loss_ended_at = 0;
    }
    if (!switches || switches->is_on == reader->records_switches ||
        measurement->state != MEASUREMENT_RUNNING)
        return;
    reader->records_switches = switches->is_on;
    const u64 time = clock_now(switches->spec->event.attr.clockid) -
                     (clock_now(CLOCK_MONOTONIC) - measurement->toggled_at);
    if (switches->is_on)
        note_threads(reader, time);
    else
        switch_note_pack(reader->notes, NOTE_OF_PAUSE, &(Sample){.time = time});
}

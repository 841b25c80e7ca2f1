#include "record/off_cpu/switch_coverage.h"

#include "kernel/clock.h"
#include "record/off_cpu/switches.h"

/* A thread that is not watched would seem never to wake, and earlier children of -p are not. */
static void note_threads(const Tap *tap, u64 time, GByteArray *notes)
{
    const Target *target = &tap->watch->target;
    const bool is_listed = target->kind == TARGET_LISTED;
    const bool has_whole_processes =
        target->inherits &&
        (is_listed ? !tap->watch->options->target.tids : target->kind == TARGET_COMMAND);
    if (target->kind != TARGET_CPUS && !has_whole_processes) {
        FOR_EACH(ThreadStatus, thread, target->threads)
            switches_note_thread(notes, thread->pid, thread->tid, time);
        return;
    }
    g_autoptr(GArray) pids = is_listed ? g_array_ref(target->pids) : roster_list(tap->roster);
    FOR_EACH(pid_t, pid, pids) {
        g_autoptr(GArray) tids = process_thread_ids(*pid);
        FOR_EACH(pid_t, tid, tids)
            switches_note_thread(notes, *pid, *tid, time);
    }
}

void turns_note(Tap *tap)
{
    const Watch *watch = tap->watch;
    const Descriptor *switches = tap->switches;
    if (tap->hears_switches)
        switches_note_round(tap->notes, clock_now(switches->spec->event.attr.clockid));
    if (tap->loss_ended_at && !tap->is_losing_switches) {
        if (tap->hears_switches)
            note_threads(tap, tap->loss_ended_at, tap->notes);
        tap->loss_ended_at = 0;
    }
    if (!switches || switches->is_on == tap->hears_switches || watch->state != WATCH_GOING)
        return;
    tap->hears_switches = switches->is_on;
    const u64 time = clock_now(switches->spec->event.attr.clockid) -
                     (clock_now(CLOCK_MONOTONIC) - watch->turned_at);
    if (switches->is_on)
        note_threads(tap, time, tap->notes);
    else
        switches_note_pause(tap->notes, time, time);
}

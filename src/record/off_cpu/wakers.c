#include "record/off_cpu/wakers.h"

/* A process frees its memory between its EXIT record and the wake-up, and a thread has none. */
#define LONGEST_PROCESS_EXIT (100 * NS_PER_MS)
#define LONGEST_THREAD_EXIT (5 * NS_PER_MS)

static ThreadExit last_exit_for(const ExitCandidates *exits, const SleepSite *site)
{
    switch (site->reason) {
    case SLEEP_FUTEX:
        return exits->recent.thread;
    case SLEEP_PIPE:
        return exits->any_process;
    case SLEEP_UNKNOWN:
    case SLEEP_CHILD:
    case SLEEP_SIGNAL:
    case SLEEP_POLL:
        return exits->recent.child;
    default:
        return (ThreadExit){0};
    }
}

ThreadExit exit_that_may_wake(const ExitCandidates *exits, const SleepSite *site, u64 start)
{
    /* Locks and conditions are private. The futexes that an exit wakes are not. */
    if (site->reason == SLEEP_FUTEX && site->is_private)
        return (ThreadExit){0};
    /* A join can begin while its thread is already exiting. */
    ThreadExit exit = exits->joined;
    exit.was_awaited =
        site->reason == SLEEP_FUTEX && exit.time && start < exit.time + LONGEST_PROCESS_EXIT;
    if (exit.was_awaited)
        return exit;
    exit = last_exit_for(exits, site);
    return exit.time >= start ? exit : (ThreadExit){0};
}

Waker waker_or_exit(Waker seen, ThreadExit exit, SleepReason reason, u64 asleep_at, u64 awake_at)
{
    /* Without wake-ups, much else may have ended a sleep that is not for a child. */
    const bool is_doubtful = seen.kind == WAKER_UNKNOWN && (!reason || reason == SLEEP_PIPE);
    const u64 longest =
        reason == SLEEP_FUTEX || is_doubtful ? LONGEST_THREAD_EXIT : LONGEST_PROCESS_EXIT;
    /* An exiting thread can be preempted, so the time counts only where nothing else tells. */
    const bool fits = exit.was_awaited || reason == SLEEP_CHILD ||
                      (asleep_at < exit.time + longest && exit.time <= awake_at);
    return exit.time && fits ? (Waker){.kind = WAKER_EXIT, .pid = exit.pid, .tid = exit.tid} : seen;
}

#include "record/off_cpu/wakers.h"

/* A process frees its memory between its EXIT record and the wake-up, and a thread has none. */
#define LONGEST_PROCESS_EXIT (100 * NS_PER_MS)
#define LONGEST_THREAD_EXIT (5 * NS_PER_MS)

ThreadExit exit_that_may_wake(const RecentExits *exits, ThreadExit any_process,
                              const SleepSite *site)
{
    switch (site->reason) {
    case SLEEP_FUTEX:
        /* Locks and conditions are private. The futex that an exit wakes, for a join, is not. */
        return site->is_private ? (ThreadExit){0} : exits->thread;
    case SLEEP_PIPE:
        return any_process;
    case SLEEP_UNKNOWN:
    case SLEEP_CHILD:
    case SLEEP_SIGNAL:
    case SLEEP_POLL:
        return exits->child;
    default:
        return (ThreadExit){0};
    }
}

Waker waker_or_exit(Waker seen, ThreadExit exit, SleepReason reason, u64 asleep_at, u64 awake_at)
{
    /* Without wake-ups, much else may have ended a sleep that is not for a child. */
    const bool is_doubtful = seen.kind == WAKER_UNKNOWN && (!reason || reason == SLEEP_PIPE);
    const u64 longest =
        reason == SLEEP_FUTEX || is_doubtful ? LONGEST_THREAD_EXIT : LONGEST_PROCESS_EXIT;
    const bool fits =
        reason == SLEEP_CHILD || (asleep_at < exit.time + longest && exit.time <= awake_at);
    return exit.time && fits ? (Waker){.kind = WAKER_EXIT, .pid = exit.pid, .tid = exit.tid} : seen;
}

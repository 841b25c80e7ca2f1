#include "profile/waits/activity.h"

#include "base/text.h"
#include "events/sleep_reason.h"

/* A futex is also how threads wait for conditions and for each other, so only the stack tells a
 * lock: those of C libraries, Rust, Abseil, HotSpot, Go's runtime and CPython. */
#define LOCK_FUNCTIONS                                                               \
    "*lll_lock_wait* *pthread_mutex_*lock* *pthread_rwlock_*lock* *mtx_lock __lock " \
    "__lockfile *utex*::lock* *RwLock*::read* *RwLock*::write* *RawRwLock::lock_* "  \
    "absl::*Mutex::Lock* ObjectMonitor::EnterI* ObjectMonitor::enter* Mutex::lock* " \
    "*ReentrantLock*lock* *ReentrantReadWriteLock*lock* runtime.lock2 take_gil _PyMutex_Lock*"

/* How far from the system call such a function may be. */
enum { LOCK_DEPTH = 12 };

static const char *function_at(const Profile *profile, const PlaceNode *node)
{
    const Symbol *symbol = profile_place(profile, node->place)->scope.symbol;
    return symbol ? symbol->name : "";
}

static bool takes_lock(const Profile *profile, const Tally *tally)
{
    const u32 depth = profile_node(profile, tally->stack)->depth;
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        if (depth - node->depth == LOCK_DEPTH)
            break;
        if (text_matches_any(function_at(profile, node), LOCK_FUNCTIONS))
            return true;
    }
    return false;
}

/* For a sleep whose site in the kernel is unknown: the C library's function may tell. */
static SleepReason reason_from_stack(const Profile *profile, const Tally *tally)
{
    enum { WRAPPER_DEPTH = 5 };
    const u32 depth = profile_node(profile, tally->stack)->depth;
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        const SleepReason reason = sleep_reason_of_call(function_at(profile, node));
        if (reason || depth - node->depth == WRAPPER_DEPTH)
            return reason;
    }
    return SLEEP_UNKNOWN;
}

static Activity activity_of_sleep(const Profile *profile, const Tally *tally,
                                  const SleepContext *sleep)
{
    const bool is_woken_by_thread = sleep->waker_kind >= WAKER_THREAD;
    /* Whatever a thread was waiting for when another ended their process, it held up nothing. */
    const ThreadLife *thread = tally->context->life;
    if (sleep->waker_kind == WAKER_SIGNAL && thread && sleep->waker &&
        sleep->waker->process == thread->process)
        return ACTIVITY_DEPENDENT;
    switch (sleep->reason ?: reason_from_stack(profile, tally)) {
    case SLEEP_FUTEX:
        if (takes_lock(profile, tally))
            return ACTIVITY_LOCK;
        /* Runtimes sleep by waiting for a condition until a timeout. */
        return sleep->waker_kind == WAKER_OUTSIDE ? ACTIVITY_SLEEP : ACTIVITY_DEPENDENT;
    case SLEEP_KERNEL_LOCK:
        return ACTIVITY_LOCK;
    case SLEEP_DISK:
        return ACTIVITY_DISK;
    case SLEEP_TIMER:
        return ACTIVITY_SLEEP;
    case SLEEP_CHILD:
        return ACTIVITY_DEPENDENT;
    case SLEEP_PIPE:
        return sleep->waker_kind == WAKER_OUTSIDE ? ACTIVITY_OTHER : ACTIVITY_DEPENDENT;
    case SLEEP_NETWORK:
        return is_woken_by_thread ? ACTIVITY_DEPENDENT : ACTIVITY_NETWORK;
    default:
        return is_woken_by_thread ? ACTIVITY_DEPENDENT : ACTIVITY_OTHER;
    }
}

Activity tally_activity(const Profile *profile, const Tally *tally)
{
    const SleepContext *sleep = profile_sleep(profile, tally);
    if (!sleep)
        return event_wait_kind(profile_event(profile, tally)) ? ACTIVITY_RUNNABLE
                                                              : ACTIVITY_RUNNING;
    _Atomic u8 *known = &profile->activities[tally->number];
    if (!*known)
        *known = (u8)(1 + activity_of_sleep(profile, tally, sleep));
    return *known - 1;
}

static const struct {
    const char *name, *phrase;
} words[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = {"running", "running"},
    [ACTIVITY_RUNNABLE] = {"runnable", "waiting for a CPU"},
    [ACTIVITY_LOCK] = {"locks", "waiting for a lock"},
    [ACTIVITY_DISK] = {"disk", "waiting for the disk"},
    [ACTIVITY_NETWORK] = {"network", "waiting for the network"},
    [ACTIVITY_SLEEP] = {"sleep", "sleeping"},
    [ACTIVITY_OTHER] = {"other", "blocked"},
    [ACTIVITY_DEPENDENT] = {"dependent", "waiting for others"},
};

const char *activity_name(Activity activity)
{
    return words[activity].name;
}

const char *activity_phrase(Activity activity)
{
    return words[activity].phrase;
}

#include "commands/sched/replay.h"

#include "kernel/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { STACK_SIZE = 256 << 10 };

typedef struct Replay Replay;

typedef struct {
    Replay *replay;
    const ReplayTask *replayed;
    pthread_t id;
    bool is_started;
    sem_t semaphore; /* posted whenever one of this thread's signals is sent */
    u64 cpu;
} ReplayThread;

struct Replay {
    ReplayThread *threads;     /* by task */
    atomic_bool *is_signalled; /* by signal; signal 0 starts all the threads */
    bool is_cancelled;
};

static void send_signal(Replay *replay, u64 signal, ReplayThread *target)
{
    replay->is_signalled[signal] = true;
    sem_post(&target->semaphore);
}

static void wait_for_signal(ReplayThread *thread, u64 signal)
{
    while (!thread->replay->is_signalled[signal])
        sem_wait(&thread->semaphore);
}

static void sleep_for(u64 ns)
{
    struct timespec left = {.tv_sec = (time_t)(ns / NS_PER_SECOND),
                            .tv_nsec = (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

/* The recorded runs included the CPU time of sleeping and waking, so it counts towards `due`. */
static void *run_thread(void *argument)
{
    ReplayThread *thread = argument;
    Replay *replay = thread->replay;
    prctl(PR_SET_NAME, thread->replayed->task->raw_comm.data);
    prctl(PR_SET_TIMERSLACK, 1);
    wait_for_signal(thread, 0);
    if (replay->is_cancelled)
        return NULL;
    const u64 start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    u64 due = start;
    FOR_EACH(ReplayAction, action, thread->replayed->actions) {
        if (action->kind == ACTION_RUN)
            for (due += action->value; clock_now(CLOCK_THREAD_CPUTIME_ID) < due;)
                continue;
        else if (action->kind == ACTION_SLEEP)
            sleep_for(action->value);
        else if (action->kind == ACTION_WAIT)
            wait_for_signal(thread, action->value);
        else
            send_signal(replay, action->value, &replay->threads[action->target]);
    }
    thread->cpu = clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
    return NULL;
}

/* Returns an errno. */
static int start_threads(Replay *replay, const GArray *tasks)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int cause = 0;
    for (guint i = 0; i < tasks->len; i++) {
        ReplayThread *thread = &replay->threads[i];
        *thread =
            (ReplayThread){.replay = replay, .replayed = &g_array_index(tasks, ReplayTask, i)};
        sem_init(&thread->semaphore, false, 0);
        if (!cause && thread->replayed->task && thread->replayed->actions->len) {
            cause = pthread_create(&thread->id, &attributes, run_thread, thread);
            thread->is_started = !cause;
        }
    }
    pthread_attr_destroy(&attributes);
    return cause;
}

bool replay_run(const ReplayPlan *plan, ReplayTimes *times, GError **error)
{
    const guint count = plan->tasks->len;
    g_autofree ReplayThread *threads = g_new(ReplayThread, count);
    g_autofree atomic_bool *is_signalled = g_new0(atomic_bool, plan->signals + 1);
    Replay replay = {.threads = threads, .is_signalled = is_signalled};
    const int cause = start_threads(&replay, plan->tasks);
    replay.is_cancelled = cause;

    const u64 start = clock_now(CLOCK_MONOTONIC);
    *times = (ReplayTimes){0};
    for (guint i = 0; i < count; i++)
        send_signal(&replay, 0, &threads[i]);
    for (guint i = 0; i < count; i++) {
        if (threads[i].is_started)
            pthread_join(threads[i].id, NULL);
        times->cpu += threads[i].cpu;
    }
    times->elapsed = clock_now(CLOCK_MONOTONIC) - start;
    return !cause || fail(error, error_kind(cause),
                          "cannot start a thread for each task: %s (raise ulimit -u, or "
                          "replay a shorter recording)",
                          g_strerror(cause));
}

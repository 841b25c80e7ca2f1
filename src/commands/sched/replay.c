#include "commands/sched/replay.h"

#include "kernel/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { STACK_SIZE = 256 << 10 };

typedef struct Stage Stage;

typedef struct {
    Stage *stage;
    const Role *role;
    pthread_t thread;
    bool has_thread;
    sem_t nudge; /* one of its signals has been given */
    u64 cpu;
} Actor;

struct Stage {
    Actor *actors;         /* by task */
    atomic_bool *is_given; /* by signal; the first is the one to begin */
    bool is_cancelled;
};

static void give(Stage *stage, u64 signal, Actor *target)
{
    stage->is_given[signal] = true;
    sem_post(&target->nudge);
}

static void await(Actor *actor, u64 signal)
{
    while (!actor->stage->is_given[signal])
        sem_wait(&actor->nudge);
}

static void sleep_for(u64 ns)
{
    struct timespec left = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

/* The time that sleeping and waking take was a part of the recorded runs too, so it counts. */
static void *act(void *argument)
{
    Actor *actor = argument;
    Stage *stage = actor->stage;
    prctl(PR_SET_NAME, actor->role->task->raw_comm.data);
    prctl(PR_SET_TIMERSLACK, 1);
    await(actor, 0);
    if (stage->is_cancelled)
        return NULL;
    const u64 start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    u64 due = start;
    FOR_EACH(ReplayAction, action, actor->role->actions) {
        if (action->kind == ACTION_RUN)
            for (due += action->value; clock_now(CLOCK_THREAD_CPUTIME_ID) < due;)
                continue;
        else if (action->kind == ACTION_SLEEP)
            sleep_for(action->value);
        else if (action->kind == ACTION_WAIT)
            await(actor, action->value);
        else
            give(stage, action->value, &stage->actors[action->target]);
    }
    actor->cpu = clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
    return NULL;
}

/* Returns an errno. */
static int cast(Stage *stage, const GArray *roles)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int cause = 0;
    for (guint i = 0; i < roles->len; i++) {
        Actor *actor = &stage->actors[i];
        *actor = (Actor){stage, &g_array_index(roles, Role, i)};
        sem_init(&actor->nudge, false, 0);
        if (!cause && actor->role->task && actor->role->actions->len) {
            cause = pthread_create(&actor->thread, &attributes, act, actor);
            actor->has_thread = !cause;
        }
    }
    pthread_attr_destroy(&attributes);
    return cause;
}

bool replay_perform(const ReplayPlan *plan, Performance *performance, GError **error)
{
    const guint count = plan->roles->len;
    g_autofree Actor *actors = g_new(Actor, count);
    g_autofree atomic_bool *is_given = g_new0(atomic_bool, plan->signals + 1);
    Stage stage = {actors, is_given};
    const int cause = cast(&stage, plan->roles);
    stage.is_cancelled = cause;

    const u64 start = clock_now(CLOCK_MONOTONIC);
    *performance = (Performance){0};
    for (guint i = 0; i < count; i++)
        give(&stage, 0, &actors[i]);
    for (guint i = 0; i < count; i++) {
        if (actors[i].has_thread)
            pthread_join(actors[i].thread, NULL);
        performance->cpu += actors[i].cpu;
    }
    performance->elapsed = clock_now(CLOCK_MONOTONIC) - start;
    return !cause || fail(error, error_kind(cause),
                          "cannot start a thread for each task: %s (raise ulimit -u, or "
                          "replay a shorter recording)",
                          g_strerror(cause));
}

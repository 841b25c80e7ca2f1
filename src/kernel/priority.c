#include "kernel/priority.h"

#include "base/error.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_SLICE_NS = 100000, FLAG_RESET_ON_FORK = 1 };

/* struct sched_attr, whose header cannot be included beside older C libraries' <sched.h>. */
typedef struct {
    u32 size, policy;
    u64 flags;
    i32 nice;
    u32 priority;
    u64 runtime, deadline, period;
} SchedAttr;

void priority_shorten_slice(void)
{
    SchedAttr own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER)
        return;
    own.flags |= FLAG_RESET_ON_FORK;
    own.runtime = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &own, 0);
}

bool priority_take_realtime(u64 priority, GError **error)
{
    const struct sched_param parameters = {.sched_priority = (int)MIN(priority, G_MAXINT)};
    return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &parameters) == 0 ||
           fail(error, error_kind(errno),
                "cannot take that priority: %s (it is from 1 to 99, and needs root or ulimit -r)",
                g_strerror(errno));
}

u64 priority_realtime_level(void)
{
    struct sched_param own;
    return sched_getparam(0, &own) == 0 ? (u64)own.sched_priority : 0;
}

void priority_raise(ReaderPriority *priority)
{
    if (priority->has_fallen_behind)
        return;
    struct rlimit burst; /* a real-time thread that exceeds it is killed */
    priority->has_fallen_behind = true;
    priority->is_raised = getpriority(PRIO_PROCESS, 0) <= 0 &&
                          (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
                          getrlimit(RLIMIT_RTTIME, &burst) == 0 &&
                          burst.rlim_cur == RLIM_INFINITY && priority_take_realtime(1, NULL);
}

void priority_restore(const ReaderPriority *priority)
{
    if (priority->is_raised)
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}

void priority_mutex_init(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t inheriting;
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(mutex, &inheriting) != 0)
        pthread_mutex_init(mutex, NULL);
}

bool affinity_set(pthread_t thread, const GArray *cpus, GError **error)
{
    const size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    g_autofree cpu_set_t *set = g_malloc0(size);
    FOR_EACH(int, cpu, cpus)
        CPU_SET_S((size_t)*cpu, size, set);
    const int cause = pthread_setaffinity_np(thread, size, set);
    return !cause || fail(error, error_kind(cause),
                          "cannot run a thread on CPU %d or those listed with it: %s (are they in "
                          "this cgroup's cpuset?)",
                          g_array_index(cpus, int, 0), g_strerror(cause));
}

void affinity_share(pthread_t thread)
{
    const size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    g_autofree cpu_set_t *set = g_malloc0(size);
    if (sched_getaffinity(0, size, set) == 0)
        pthread_setaffinity_np(thread, size, set);
}

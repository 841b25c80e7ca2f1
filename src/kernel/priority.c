#include "kernel/priority.h"

#include "base/error.h"

#include <errno.h>
#include <sched.h>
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

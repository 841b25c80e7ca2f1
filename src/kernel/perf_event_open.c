#include "kernel/perf_event_open.h"

#include "base/file/file.h"

#include <errno.h>
#include <sys/syscall.h>

int event_open(const Attr *attr, EventSite site, int leader)
{
    Attr encoded = attr_encode(attr);
    return (int)syscall(SYS_perf_event_open, &encoded, site.tid, site.cpu, leader,
                        PERF_FLAG_FD_CLOEXEC | (site.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

int event_probe(Attr attr)
{
    attr.flags |= ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
    auto_fd fd = event_open(&attr, OWN_THREAD, -1);
    return fd < 0 ? errno : 0;
}

bool is_denial(int cause)
{
    return cause == EACCES || cause == EPERM;
}

bool event_exists(const Attr *attr)
{
    int cause = event_probe(*attr);
    return !cause || is_denial(cause);
}

/* Preloaded, it answers for hardware events as AMD's driver does, and samples the clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

typedef long Syscall(long number, long a, long b, long c, long d, long e, long f);
Syscall syscall;

static int refusal(const struct perf_event_attr *attr)
{
    if (attr->precise_ip > 2)
        return EOPNOTSUPP;
    if (attr->precise_ip && attr->config != PERF_COUNT_HW_CPU_CYCLES)
        return ENOENT;
    return attr->precise_ip && attr->exclude_guest ? EINVAL : 0;
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    struct perf_event_attr *attr = (struct perf_event_attr *)a;
    if (number == SYS_perf_event_open && attr->type == PERF_TYPE_HARDWARE) {
        if ((errno = refusal(attr)))
            return -1;
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_CPU_CLOCK;
    }
    return ((Syscall *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}

/*
 * Preloaded, it refuses what Intel's driver does since Ice Lake, and has the clock stand in for the
 * rest. As before Linux 6.2, a thread's hardware and software contexts cannot share a ring.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOTS = 0x400, FIRST_METRIC = 0x8000, LAST_METRIC = 0x8700, MOST_FDS = 1024 };

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static struct {
    bool is_counting_slots, has_hardware, follows_thread;
    int leader;
} events[MOST_FDS];

__attribute__((constructor)) static void spare_the_workload(void)
{
    unsetenv("LD_PRELOAD");
}

static bool is_refused(const struct perf_event_attr *attr, int leader)
{
    const bool is_raw = attr->type == PERF_TYPE_RAW;
    if (is_raw && !(attr->config & 0xff) && attr->config >= FIRST_METRIC &&
        attr->config <= LAST_METRIC)
        return attr->sample_period || leader < 0 || !events[leader].is_counting_slots;
    if (is_raw && attr->config == SLOTS && leader >= 0 && events[leader].is_counting_slots)
        return true;
    return attr->precise_ip && !attr->sample_period;
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, a, b, c, d, e, f);
    struct perf_event_attr *attr = (struct perf_event_attr *)a;
    const int cpu = (int)c, leader = (int)d;
    const bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW;
    const bool is_counting_slots = is_hardware && attr->config == SLOTS && !attr->sample_period;
    if (is_hardware && is_refused(attr, leader)) {
        errno = EINVAL;
        return -1;
    }
    if (is_hardware) {
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_CPU_CLOCK;
    }
    const long fd = NEXT(syscall)(number, a, b, c, d, e, f);
    if (fd >= 0 && fd < MOST_FDS) {
        events[fd] =
            (__typeof__(*events)){is_counting_slots, false, cpu < 0, leader < 0 ? (int)fd : leader};
        events[events[fd].leader].has_hardware |= is_hardware;
    }
    return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const long argument = va_arg(arguments, long);
    va_end(arguments);
    if (request == PERF_EVENT_IOC_SET_OUTPUT && events[fd].follows_thread &&
        events[events[fd].leader].has_hardware != events[(int)argument].has_hardware) {
        errno = EINVAL;
        return -1;
    }
    return NEXT(ioctl)(fd, request, argument);
}

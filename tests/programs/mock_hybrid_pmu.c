/*
 * Preloaded, it makes up the counts of a thread that ran for a second: a hundredth of it on the
 * cores of PMU 4, which has two counters, and the rest on those of another, which has eight. On
 * either, each event happens twice a nanosecond.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NONE, BIG, SMALL, CLOCK, MOST_FDS = 1024, SECOND = 1000000000 };

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static int kinds[MOST_FDS];

__attribute__((constructor)) static void spare_the_workload(void)
{
    unsetenv("LD_PRELOAD");
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, a, b, c, d, e, f);
    struct perf_event_attr attr = *(struct perf_event_attr *)a;
    const int kind = attr.type != PERF_TYPE_HARDWARE ? CLOCK : attr.config >> 32 == 4 ? BIG : SMALL;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    const long fd = NEXT(syscall)(number, &attr, b, c, d, e, f);
    if (fd >= 0 && fd < MOST_FDS)
        kinds[fd] = kind;
    return fd;
}

int close(int fd)
{
    if (fd >= 0 && fd < MOST_FDS)
        kinds[fd] = NONE;
    return NEXT(close)(fd);
}

ssize_t read(int fd, void *buffer, size_t size)
{
    const int kind = fd >= 0 && fd < MOST_FDS ? kinds[fd] : NONE;
    if (kind == NONE)
        return NEXT(read)(fd, buffer, size);
    uint64_t *words = buffer, competitors = 0, place = 0;
    for (int other = 0; other < MOST_FDS; other++) {
        competitors += kinds[other] == kind;
        place += kinds[other] == kind && other < fd;
    }
    uint64_t running = kind == CLOCK ? SECOND : kind == BIG ? SECOND / 100 : SECOND / 100 * 99;
    if (kind == BIG && competitors > 2)
        running = running * 2 / competitors - place % 2 * 1000000; /* one time slice less */
    words[0] = kind == CLOCK ? running : 2 * running;
    words[1] = SECOND;
    words[2] = running;
    return 3 * sizeof *words;
}

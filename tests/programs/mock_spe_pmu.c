/*
 * Preloaded, it stands in for Arm's SPE driver, with a dummy event for each real one. Whatever
 * appears in the file "packets" goes into one AUX area, as room allows; the file is then removed.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPE_TYPE = 77, OPERATION_SIZE = 64 };

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static struct perf_event_mmap_page *latest, *control;
static char *aux;
static FILE *packets;

__attribute__((constructor)) static void spare_the_workload(void)
{
    unsetenv("LD_PRELOAD");
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    struct perf_event_attr *attr = (struct perf_event_attr *)a;
    if (number == SYS_perf_event_open && attr->type == SPE_TYPE) {
        if (attr->freq || attr->use_clockid) {
            errno = EINVAL;
            return -1;
        }
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_DUMMY;
    }
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

void *mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset)
{
    if (!(flags & MAP_SHARED))
        return NEXT(mmap64)(at, size, access, flags, fd, offset);
    if (!offset)
        return latest = NEXT(mmap64)(at, size, access, flags, fd, 0);
    if (latest->aux_offset != (__u64)offset || latest->aux_size != size)
        return MAP_FAILED;
    control = latest;
    control->cap_user_time_zero = control->time_mult = 1;
    control->time_shift = control->time_zero = 0;
    return aux = NEXT(mmap64)(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int ppoll(struct pollfd *waits, nfds_t count, const struct timespec *limit, const sigset_t *mask)
{
    packets = packets ?: control ? fopen("packets", "re") : NULL;
    while (packets && control->aux_head - control->aux_tail < control->aux_size * 3 / 4 &&
           fread(aux + control->aux_head % control->aux_size, OPERATION_SIZE, 1, packets))
        control->aux_head += OPERATION_SIZE;
    if (packets && feof(packets))
        unlink("packets");
    return NEXT(ppoll)(waits, count, limit ? &(struct timespec){0, 1000000} : NULL, mask);
}

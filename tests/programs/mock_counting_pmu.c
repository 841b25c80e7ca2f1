/*
 * Preloaded, it stands in for every counter, so that nothing real is watched. At each reading an
 * event has gone up by its config1, or else its config, or else 1000, times its CPU's number plus
 * one. With a config2 of 1, it has run for only half of the time, and with 2 it has no times. The
 * CPUs that are online are those of $SYSFS_PATH, and sync only says that it was called.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READINGS = 4, NS_PER_READING = 1000000 };

__attribute__((constructor)) static void spare_the_workload(void)
{
    unsetenv("LD_PRELOAD");
}

void sync(void)
{
    dprintf(STDOUT_FILENO, "synced\n");
}

int redirect(const char *path, int flags, int mode) __asm__("open64");
int redirect(const char *path, int flags, int mode)
{
    char own[4096];
    snprintf(own, sizeof own, "%s/devices/system/cpu/online", getenv("SYSFS_PATH"));
    return openat(AT_FDCWD, strcmp(path, "/sys/devices/system/cpu/online") ? path : own, flags,
                  mode);
}

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_perf_event_open)
        return ((__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
    const struct perf_event_attr *attr = (const struct perf_event_attr *)a;
    const uint64_t step = (attr->config1 ?: attr->config ?: 1000) * ((int)c < 0 ? 1 : (int)c + 1);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return -1;
    for (uint64_t i = 1; i <= READINGS; i++) {
        const uint64_t enabled = attr->config2 == 2 ? 0 : i * NS_PER_READING;
        const uint64_t reading[] = {i * step, enabled, attr->config2 ? enabled / 2 : enabled};
        send(ends[1], reading, sizeof reading, 0);
    }
    return ends[0];
}

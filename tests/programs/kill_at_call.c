/*
 * Preloaded into perch, it kills it at the KILL_AT'th call that changes a file. Of a write to the
 * end of a file, KILL_SHARE percent is done first. The kernel does not cut a small one elsewhere.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic long calls_left;
static long share;

__attribute__((constructor)) static void start(void)
{
    calls_left = atol(getenv("KILL_AT"));
    share = atol(getenv("KILL_SHARE"));
    unsetenv("LD_PRELOAD");
}

static void die_if_due(void)
{
    if (--calls_left == 0)
        raise(SIGKILL);
}

ssize_t write(int fd, const void *data, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && --calls_left == 0) {
        if (lseek(fd, 0, SEEK_CUR) + (off_t)size > status.st_size)
            syscall(SYS_write, fd, data, size * share / 100);
        raise(SIGKILL);
    }
    return syscall(SYS_write, fd, data, size);
}

int rename(const char *from, const char *to)
{
    die_if_due();
    return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    die_if_due();
    return syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

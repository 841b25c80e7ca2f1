/* Preloaded, it cuts the file $SHRINK to $SHRINK_TO bytes just after $SHRINK_AT bytes or more of it
 * are mapped or asked for at once. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void shrink(int fd, size_t size)
{
    struct stat used, chosen;
    if (fd >= 0 && size >= (size_t)atol(getenv("SHRINK_AT")) && fstat(fd, &used) == 0 &&
        stat(getenv("SHRINK"), &chosen) == 0 && used.st_ino == chosen.st_ino &&
        truncate(getenv("SHRINK"), atol(getenv("SHRINK_TO"))) != 0)
        abort();
}

void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
{
    typeof(mmap64) *real = dlsym(RTLD_NEXT, "mmap64");
    void *start = real(hint, size, protection, flags, fd, offset);
    shrink(fd, size);
    return start;
}

ssize_t read(int fd, void *space, size_t size)
{
    typeof(read) *real = dlsym(RTLD_NEXT, "read");
    const ssize_t got = real(fd, space, size);
    if (got > 0)
        shrink(fd, size);
    return got;
}

ssize_t pread64(int fd, void *space, size_t size, off64_t offset)
{
    typeof(pread64) *real = dlsym(RTLD_NEXT, "pread64");
    const ssize_t got = real(fd, space, size, offset);
    if (got > 0 && offset > 0)
        shrink(fd, size);
    return got;
}

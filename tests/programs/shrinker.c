/* Preloaded, it cuts the file $SHRINK to $SHRINK_TO bytes just after $SHRINK_AT bytes or more of it
 * are mapped at once. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
{
    typeof(mmap64) *real = dlsym(RTLD_NEXT, "mmap64");
    void *start = real(hint, size, protection, flags, fd, offset);
    struct stat mapped, chosen;
    if (fd >= 0 && size >= (size_t)atol(getenv("SHRINK_AT")) && fstat(fd, &mapped) == 0 &&
        stat(getenv("SHRINK"), &chosen) == 0 && mapped.st_ino == chosen.st_ino &&
        truncate(getenv("SHRINK"), atol(getenv("SHRINK_TO"))) != 0)
        abort();
    return start;
}

void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    return mmap64(hint, size, protection, flags, fd, offset);
}

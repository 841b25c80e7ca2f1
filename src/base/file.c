#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { READ_SIZE = 1 << 16 };

typedef struct {
    void *start;
    size_t size;
} Region;

static void region_free(void *data)
{
    Region *region = data;
    munmap(region->start, region->size);
    g_free(region);
}

GBytes *file_map_part(int fd, u64 offset, size_t size)
{
    if (!size)
        return g_bytes_new(NULL, 0);
    size_t lead = offset % (size_t)getpagesize();
    Region region = {mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, fd, (off_t)(offset - lead)),
                     lead + size};
    if (region.start == MAP_FAILED)
        return NULL;
    return g_bytes_new_with_free_func((u8 *)region.start + lead, size, region_free,
                                      g_memdup2(&region, sizeof region));
}

void file_release_pages(Bytes mapped)
{
    const size_t lead = (uintptr_t)mapped.data % (size_t)getpagesize();
    if (mapped.size)
        madvise((void *)(mapped.data - lead), lead + mapped.size, MADV_DONTNEED);
}

GBytes *file_map(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return NULL;
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, status) != 0 || !S_ISREG(status->st_mode))
        return NULL;
    return file_map_part(fd, 0, (size_t)status->st_size);
}

static void map_zeros(int number, siginfo_t *fault, G_GNUC_UNUSED void *context)
{
    const size_t page = (size_t)getpagesize();
    if (fault->si_code != BUS_ADRERR ||
        mmap((u8 *)fault->si_addr - (uintptr_t)fault->si_addr % page, page, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void file_survive_truncation(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO}, NULL);
}

int file_open_in_root(int root, const char *path, int flags)
{
    struct open_how how = {(u64)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

GBytes *file_read_at(int folder, const char *path)
{
    auto_fd fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    for (;;) {
        size_t used = content->len;
        g_string_set_size(content, used + READ_SIZE);
        ssize_t got = read(fd, content->str + used, READ_SIZE);
        if (got < 0)
            return NULL;
        g_string_truncate(content, used + (size_t)got);
        if (got == 0)
            return g_string_free_to_bytes(g_steal_pointer(&content));
    }
}

char *file_read_text(int folder, const char *path)
{
    g_autoptr(GBytes) content = file_read_at(folder, path);
    return content ? g_strstrip(g_strdup(g_bytes_get_data(content, NULL) ?: "")) : NULL;
}

GPtrArray *file_list(int folder, const char *path)
{
    GPtrArray *names = POINTERS_FREED_BY(g_free);
    struct dirent **entries = NULL;
    int count = scandirat(folder, path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

u32 file_generation(const char *path)
{
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    union {
        long declared;
        u32 written;
    } generation = {0};
    return ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 ? generation.written : 0;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (const u8 *at = data; size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));
        if (written < 0)
            return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

/* The program's way to read large files: mapped, with a handler for those that shrink meanwhile. */
#include "base/file/untrusted_file.h"
#include "base/os/memory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

typedef struct {
    void *start;
    size_t size;
    /* Only for a whole file. */
    char *path;
    struct stat status;
    bool may_grow;
} Region;

/* Catches what raises no SIGBUS: a truncation within a page, or a rewrite between two reads. */
static bool has_changed(const Region *region)
{
    struct stat now;
    auto_fd fd = region->path ? file_find(region->path) : -1;
    return fd >= 0 && fstat(fd, &now) == 0 && file_is_same(&now, &region->status) &&
           file_was_rewritten(&region->status, &now, region->may_grow);
}

static void region_free(void *data)
{
    Region *region = data;
    if (has_changed(region))
        g_log(CHANGED_FILE_LOG, G_LOG_LEVEL_INFO, "%s " FILE_HAS_CHANGED, region->path);
    munmap(region->start, region->size);
    g_free(region->path);
    g_free(region);
}

static GBytes *map(int fd, u64 offset, u64 size, Region region, const char *path)
{
    if (!size)
        return g_bytes_new(NULL, 0);
    if (size > G_MAXSSIZE) {
        errno = ENOMEM;
        return NULL;
    }
    const size_t lead = offset % (size_t)getpagesize();
    region.size = lead + size;
    region.start = mmap(NULL, region.size, PROT_READ, MAP_PRIVATE, fd, (off_t)(offset - lead));
    if (region.start == MAP_FAILED)
        return NULL;
    region.path = g_strdup(path);
    return g_bytes_new_with_free_func((u8 *)region.start + lead, size, region_free,
                                      g_memdup2(&region, sizeof region));
}

GBytes *file_map_part(int fd, u64 offset, u64 size)
{
    return map(fd, offset, size, (Region){0}, NULL);
}

GBytes *file_map_whole(int fd, const char *path, struct stat *status)
{
    char magic[SELFMAG] = "";
    const bool is_elf = pread(fd, magic, SELFMAG, 0) > 0 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    return map(fd, 0, (u64)status->st_size, (Region){.status = *status, .may_grow = !is_elf}, path);
}

void file_populate_pages(Bytes mapped)
{
    enum { POPULATE_READ = 22 }; /* since Linux 5.14, and not in all headers */
    memory_advise(mapped, POPULATE_READ);
}

void file_release_pages(Bytes mapped)
{
    memory_advise(mapped, MADV_DONTNEED);
}

static void log_shrunk(const char *path)
{
    g_log(CHANGED_FILE_LOG, G_LOG_LEVEL_MESSAGE,
          "%s shrank, or its disk failed, while it was being read", path ?: "a file");
}

void file_note_shrunk(int fd)
{
    g_autofree char *path = g_file_read_link(fd_path(fd).text, NULL);
    log_shrunk(path);
}

/* The path of the file that is mapped at an address, and where that mapping ends; or NULL. */
static char *find_mapping(uintptr_t address, uintptr_t *end)
{
    g_autofree char *maps = file_read_text(AT_FDCWD, "/proc/self/maps");
    g_auto(GStrv) lines = g_strsplit(maps ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *rest;
        const u64 from = g_ascii_strtoull(*line, &rest, 16),
                  to = *rest ? g_ascii_strtoull(rest + 1, &rest, 16) : 0;
        if (address >= from && address < to && strchr(rest, '/')) {
            *end = to;
            return g_strdup(strchr(rest, '/'));
        }
    }
    return NULL;
}

/* The SIGBUS handler. The fault comes only from reading a mapped file, never from inside malloc or
 * g_log, so both are safe to call. */
static void map_zeros(int number, siginfo_t *fault, G_GNUC_UNUSED void *context)
{
    const int saved_errno = errno;
    const size_t page = (size_t)getpagesize();
    u8 *start = (u8 *)fault->si_addr - (uintptr_t)fault->si_addr % page;
    uintptr_t end = (uintptr_t)start + page;
    const bool is_past_end = fault->si_code == BUS_ADRERR;
    g_autofree char *path = is_past_end ? find_mapping((uintptr_t)start, &end) : NULL;
    /* Log first: once the zeros are mapped, other threads read them without a fault. */
    if (is_past_end)
        log_shrunk(path);
    if (!is_past_end || mmap(start, end - (uintptr_t)start, PROT_READ,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved_errno;
}

void file_survive_truncation(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO}, NULL);
}

#include "record/binaries/containers.h"

#include "base/file/file.h"
#include "base/lock.h"
#include "kernel/clock.h"

#include <fcntl.h>

enum { MOST_WAITING = 256 };

#define LONGEST_WAIT (2 * NS_PER_SECOND)

typedef struct {
    pid_t pid;
    u64 seen_at;
    ProcessRoot abode;
} Sighting;

struct Containers {
    ino_t own_space;
    u64 made_at;
    pthread_mutex_t lock;
    GArray *waiting; /* Sighting, oldest first */
};

void process_root_clear(ProcessRoot *abode)
{
    fd_close(&abode->space);
    g_clear_pointer(&abode->path, g_free);
}

static ino_t space_at(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 ? status.st_ino : 0;
}

ino_t process_root_own_space(void)
{
    return space_at("/proc/self/ns/mnt");
}

bool process_root_find(ProcessRoot *abode, pid_t pid, ino_t own_space)
{
    g_autofree char *space_link = g_strdup_printf("/proc/%d/ns/mnt", pid);
    g_autofree char *root_link = g_strdup_printf("/proc/%d/root", pid);
    auto_fd space = open(space_link, O_RDONLY | O_CLOEXEC);
    g_autofree char *path = space < 0 ? NULL : g_file_read_link(root_link, NULL);
    struct stat status;
    if (!path || fstat(space, &status) != 0)
        return false;
    *abode = (ProcessRoot){status.st_ino == own_space ? -1 : fcntl(space, F_DUPFD_CLOEXEC, 0),
                           status.st_ino, g_steal_pointer(&path)};
    return true;
}

static void sighting_clear(void *sighting)
{
    process_root_clear(&((Sighting *)sighting)->abode);
}

Containers *containers_new(void)
{
    Containers *containers = g_new(Containers, 1);
    *containers = (Containers){process_root_own_space(), .lock = PTHREAD_MUTEX_INITIALIZER,
                               .waiting = ARRAY_OF(Sighting)};
    g_array_set_clear_func(containers->waiting, sighting_clear);
    return containers;
}

void containers_free(Containers *containers)
{
    g_array_unref(containers->waiting);
    g_free(containers);
}

/* A namespace's inode dates from when it was opened while nobody had it open. So one that perch has
 * long held is old. */
static bool is_new_space(int space)
{
    struct stat status;
    return fstat(space, &status) == 0 &&
           time_between(timespec_ns(status.st_ctim), clock_now(CLOCK_REALTIME)) < NS_PER_SECOND;
}

void containers_see_exec(Containers *containers, pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/ns/mnt", pid);
    const ino_t space = space_at(link);
    Sighting sighting = {pid, clock_now(CLOCK_MONOTONIC)};
    if (!space || space == containers->own_space ||
        !process_root_find(&sighting.abode, pid, containers->own_space))
        return;
    if (is_new_space(sighting.abode.space))
        containers->made_at = sighting.seen_at;
    LOCK_SCOPE(&containers->lock);
    if (containers->waiting->len < MOST_WAITING)
        g_array_append_val(containers->waiting, sighting);
    else
        sighting_clear(&sighting);
}

u64 containers_end_round(Containers *containers)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    LOCK_SCOPE(&containers->lock);
    while (containers->waiting->len &&
           now - g_array_index(containers->waiting, Sighting, 0).seen_at > LONGEST_WAIT)
        g_array_remove_index(containers->waiting, 0);
    return containers->made_at;
}

bool containers_take(Containers *containers, pid_t pid, ProcessRoot *abode)
{
    LOCK_SCOPE(&containers->lock);
    for (guint i = 0; i < containers->waiting->len; i++) {
        Sighting *sighting = &g_array_index(containers->waiting, Sighting, i);
        if (sighting->pid != pid)
            continue;
        *abode = sighting->abode;
        sighting->abode = (ProcessRoot){.space = -1};
        g_array_remove_index(containers->waiting, i);
        return true;
    }
    return false;
}

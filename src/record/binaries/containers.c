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
    ProcessRoot dir;
} ExecRoot;

struct Containers {
    ino_t own_mount_ns;
    u64 made_at;
    pthread_mutex_t lock;
    GArray *waiting; /* ExecRoot, oldest first */
};

void process_root_clear(ProcessRoot *dir)
{
    fd_close(&dir->mount_ns);
    g_clear_pointer(&dir->path, g_free);
}

static ino_t namespace_inode(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 ? status.st_ino : 0;
}

ino_t process_root_own_mount_ns(void)
{
    return namespace_inode("/proc/self/ns/mnt");
}

bool process_root_find(ProcessRoot *dir, pid_t pid, ino_t own_mount_ns)
{
    g_autofree char *ns_link = g_strdup_printf("/proc/%d/ns/mnt", pid);
    g_autofree char *root_link = g_strdup_printf("/proc/%d/root", pid);
    auto_fd mount_ns = open(ns_link, O_RDONLY | O_CLOEXEC);
    g_autofree char *path = mount_ns < 0 ? NULL : g_file_read_link(root_link, NULL);
    struct stat status;
    if (!path || fstat(mount_ns, &status) != 0)
        return false;
    *dir = (ProcessRoot){
        .mount_ns = status.st_ino == own_mount_ns ? -1 : fcntl(mount_ns, F_DUPFD_CLOEXEC, 0),
        .mount_ns_inode = status.st_ino,
        .path = g_steal_pointer(&path)};
    return true;
}

static void exec_root_clear(void *exec)
{
    process_root_clear(&((ExecRoot *)exec)->dir);
}

Containers *containers_new(void)
{
    Containers *containers = g_new(Containers, 1);
    *containers = (Containers){.own_mount_ns = process_root_own_mount_ns(),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .waiting = ARRAY_OF(ExecRoot)};
    g_array_set_clear_func(containers->waiting, exec_root_clear);
    return containers;
}

void containers_free(Containers *containers)
{
    g_array_unref(containers->waiting);
    g_free(containers);
}

/* A namespace's inode is created when it is opened while nobody else has it open. So a namespace
 * that perch has held for long has an old inode. */
static bool is_new_namespace(int mount_ns)
{
    struct stat status;
    return fstat(mount_ns, &status) == 0 &&
           time_between(timespec_ns(status.st_ctim), clock_now(CLOCK_REALTIME)) < NS_PER_SECOND;
}

void containers_handle_exec(Containers *containers, pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/ns/mnt", pid);
    const ino_t mount_ns = namespace_inode(link);
    ExecRoot exec = {.pid = pid, .seen_at = clock_now(CLOCK_MONOTONIC)};
    if (!mount_ns || mount_ns == containers->own_mount_ns ||
        !process_root_find(&exec.dir, pid, containers->own_mount_ns))
        return;
    if (is_new_namespace(exec.dir.mount_ns))
        containers->made_at = exec.seen_at;
    LOCK_SCOPE(&containers->lock);
    if (containers->waiting->len < MOST_WAITING)
        g_array_append_val(containers->waiting, exec);
    else
        exec_root_clear(&exec);
}

u64 containers_end_round(Containers *containers)
{
    const u64 now = clock_now(CLOCK_MONOTONIC);
    LOCK_SCOPE(&containers->lock);
    while (containers->waiting->len &&
           now - g_array_index(containers->waiting, ExecRoot, 0).seen_at > LONGEST_WAIT)
        g_array_remove_index(containers->waiting, 0);
    return containers->made_at;
}

bool containers_take(Containers *containers, pid_t pid, ProcessRoot *dir)
{
    LOCK_SCOPE(&containers->lock);
    for (guint i = 0; i < containers->waiting->len; i++) {
        ExecRoot *exec = &g_array_index(containers->waiting, ExecRoot, i);
        if (exec->pid != pid)
            continue;
        *dir = exec->dir;
        exec->dir = (ProcessRoot){.mount_ns = -1};
        g_array_remove_index(containers->waiting, i);
        return true;
    }
    return false;
}

#include "record/binaries/root_dirs.h"

#include "base/file/untrusted_file.h"
#include "base/lock.h"
#include "kernel/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { DEEPEST_NESTING = 6, RECENT_SLOTS = 64, HELPER_STACK = 256 << 10 };

/* One ring buffer's records may be drained a round after later records of another. */
enum { ROUNDS_KEPT = 2 };

/* Holds the mount namespace, but no folder: an open folder would keep its mount from being
 * unmounted. */
typedef struct Root {
    ProcessRoot dir;
    struct Root *outer;
    unsigned depth;
    GHashTable *searched_for; /* the binaries that were looked for here */
} Root;

typedef struct {
    Root *root;
    u64 exited_in; /* the round; 0 while it runs */
} ProcessEntry;

struct RootDirs {
    Containers *containers;
    ino_t own_mount_ns;
    GHashTable *processes; /* ProcessEntry by pid, except for those with perch's own root */
    u64 round, swept_at;
    pid_t recent[RECENT_SLOTS]; /* pids that were updated in this round */
};

static void root_clear(void *item)
{
    Root *root = item;
    process_root_clear(&root->dir);
    g_hash_table_unref(root->searched_for);
    if (root->outer)
        g_rc_box_release_full(root->outer, root_clear);
}

static void process_entry_free(void *item)
{
    g_rc_box_release_full(((ProcessEntry *)item)->root, root_clear);
    g_free(item);
}

RootDirs *root_dirs_new(Containers *containers)
{
    RootDirs *roots = g_new(RootDirs, 1);
    *roots = (RootDirs){.containers = containers,
                        .own_mount_ns = process_root_own_mount_ns(),
                        .processes = g_hash_table_new_full(NULL, NULL, NULL, process_entry_free),
                        .round = 1};
    return roots;
}

void root_dirs_free(RootDirs *roots)
{
    g_hash_table_unref(roots->processes);
    g_free(roots);
}

void root_dirs_forget_binaries(RootDirs *roots)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, roots->processes);
    for (void *entry; g_hash_table_iter_next(&each, NULL, &entry);)
        for (Root *root = ((ProcessEntry *)entry)->root; root; root = root->outer)
            g_hash_table_remove_all(root->searched_for);
}

static Root *root_of(const RootDirs *roots, pid_t pid)
{
    const ProcessEntry *entry = g_hash_table_lookup(roots->processes, GINT_TO_POINTER(pid));
    return entry ? entry->root : NULL;
}

/* Takes ownership of `root`, which may be NULL. */
static void set_root(RootDirs *roots, pid_t pid, Root *root)
{
    if (root)
        g_hash_table_insert(roots->processes, GINT_TO_POINTER(pid),
                            g_memdup2(&(ProcessEntry){.root = root}, sizeof(ProcessEntry)));
    else
        g_hash_table_remove(roots->processes, GINT_TO_POINTER(pid));
}

/* Takes ownership of `dir`. */
static void change_root(RootDirs *roots, pid_t pid, ProcessRoot dir)
{
    Root *before = root_of(roots, pid);
    if (dir.mount_ns_inode == roots->own_mount_ns && str_equal(dir.path, "/")) {
        set_root(roots, pid, NULL);
    } else if (!before || before->dir.mount_ns_inode != dir.mount_ns_inode ||
               !str_equal(before->dir.path, dir.path)) {
        Root *outer = before && before->depth == DEEPEST_NESTING ? before->outer : before;
        Root root = {.dir = dir,
                     .outer = outer ? g_rc_box_acquire(outer) : NULL,
                     .depth = outer ? outer->depth + 1 : 1,
                     .searched_for = g_hash_table_new(NULL, NULL)};
        set_root(roots, pid, g_rc_box_dup(sizeof root, &root));
        return;
    }
    process_root_clear(&dir);
}

void root_dirs_update(RootDirs *roots, pid_t pid)
{
    pid_t *recent = &roots->recent[(unsigned)pid % RECENT_SLOTS];
    if (*recent == pid)
        return;
    *recent = pid;
    ProcessRoot dir;
    while (roots->containers && containers_take(roots->containers, pid, &dir))
        change_root(roots, pid, dir);
    if (process_root_find(&dir, pid, roots->own_mount_ns))
        change_root(roots, pid, dir);
}

void root_dirs_handle_fork(RootDirs *roots, pid_t pid, pid_t parent)
{
    root_dirs_update(roots, parent);
    Root *inherited = root_of(roots, parent);
    set_root(roots, pid, inherited ? g_rc_box_acquire(inherited) : NULL);
    roots->recent[(unsigned)pid % RECENT_SLOTS] = 0;
    root_dirs_update(roots, pid);
}

void root_dirs_handle_exit(RootDirs *roots, pid_t pid)
{
    ProcessEntry *entry = g_hash_table_lookup(roots->processes, GINT_TO_POINTER(pid));
    if (entry)
        entry->exited_in = roots->round;
}

void root_dirs_end_round(RootDirs *roots)
{
    /* An EXIT record may have been lost, so check the pids once a second. */
    const u64 now = clock_now(CLOCK_MONOTONIC);
    const bool sweeps = now - roots->swept_at > NS_PER_SECOND;
    roots->swept_at = sweeps ? now : roots->swept_at;
    GHashTableIter each;
    g_hash_table_iter_init(&each, roots->processes);
    for (void *pid, *item; g_hash_table_iter_next(&each, &pid, &item);) {
        ProcessEntry *entry = item;
        if (sweeps && !entry->exited_in && kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH)
            entry->exited_in = roots->round;
        if (entry->exited_in && roots->round - entry->exited_in >= ROUNDS_KEPT)
            g_hash_table_iter_remove(&each);
    }
    memset(roots->recent, 0, sizeof roots->recent);
    roots->round++;
}

typedef struct {
    int mount_ns, result;
} NamespaceRequest;

/* An ordinary user may enter their own container through its user namespace. Another thread may
 * have held any lock at the clone, so this makes only system calls. */
static int open_namespace_root_in_child(void *argument)
{
    const NamespaceRequest *request = argument;
    if (setns(request->mount_ns, CLONE_NEWNS) != 0) {
        const long owner = syscall(SYS_ioctl, request->mount_ns, NS_GET_USERNS);
        const bool is_inside =
            setns((int)owner, CLONE_NEWUSER) == 0 && setns(request->mount_ns, CLONE_NEWNS) == 0;
        syscall(SYS_close, owner);
        if (!is_inside)
            return 1;
    }
    const long top = syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    const bool is_open = syscall(SYS_dup3, top, request->result, O_CLOEXEC) >= 0;
    syscall(SYS_close, top);
    return !is_open;
}

/* A process with threads cannot change its user namespace. So a child that shares perch's
 * descriptor table enters the namespace, and duplicates its root folder onto `top`. */
static int open_namespace_root(const Root *root)
{
    int top = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC), status = 1;
    if (root->dir.mount_ns < 0 || top < 0)
        return top;
    g_autofree u8 *stack = g_malloc(HELPER_STACK);
    const pid_t child = clone(open_namespace_root_in_child, stack + HELPER_STACK, CLONE_FILES,
                              &(NamespaceRequest){.mount_ns = root->dir.mount_ns, .result = top});
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WCLONE)) < 0 || status)
        fd_close(&top);
    return top;
}

int root_dirs_find(RootDirs *roots, const Binary *binary, const MmapRecord *mapping,
                   unsigned *tried)
{
    Root *root = root_of(roots, mapping->pid);
    for (unsigned i = 0; root && i < *tried; i++)
        root = root->outer;
    for (; root; root = root->outer) {
        ++*tried;
        auto_fd top = !binary || g_hash_table_add(root->searched_for, (void *)binary)
                          ? open_namespace_root(root)
                          : -1;
        auto_fd folder =
            top < 0 ? -1 : file_open_in_root(top, root->dir.path, O_PATH | O_DIRECTORY);
        const int found = folder < 0 ? -1 : file_open_in_root(folder, mapping->path, O_PATH);
        if (found >= 0)
            return found;
    }
    return -1;
}

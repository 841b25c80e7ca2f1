#include "record/binaries/root_dirs.h"

#include "base/file/untrusted_file.h"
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

/* A ring's records may be drained a round after later ones of another's. */
enum { ROUNDS_KEPT = 2 };

/* It holds the mount namespace, and no folder, which would keep its mount from being unmounted. */
typedef struct Root {
    ProcessRoot abode;
    struct Root *outer;
    unsigned depth;
    GHashTable *sought; /* binaries */
} Root;

typedef struct {
    Root *root;
    u64 exited_in; /* the round; 0 while it runs */
} Resident;

struct RootDirs {
    Containers *containers;
    ino_t own_space;
    GHashTable *residents; /* by pid; without those that have perch's own root */
    u64 round, swept_at;
    pid_t recent[RECENT_SLOTS]; /* seen in this round */
};

static void root_clear(void *item)
{
    Root *root = item;
    process_root_clear(&root->abode);
    g_hash_table_unref(root->sought);
    if (root->outer)
        g_rc_box_release_full(root->outer, root_clear);
}

static void resident_free(void *item)
{
    g_rc_box_release_full(((Resident *)item)->root, root_clear);
    g_free(item);
}

RootDirs *root_dirs_new(Containers *containers)
{
    RootDirs *roots = g_new(RootDirs, 1);
    *roots = (RootDirs){containers, process_root_own_space(),
                        g_hash_table_new_full(NULL, NULL, NULL, resident_free), .round = 1};
    return roots;
}

void root_dirs_free(RootDirs *roots)
{
    g_hash_table_unref(roots->residents);
    g_free(roots);
}

void root_dirs_forget_binaries(RootDirs *roots)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, roots->residents);
    for (void *resident; g_hash_table_iter_next(&each, NULL, &resident);)
        for (Root *root = ((Resident *)resident)->root; root; root = root->outer)
            g_hash_table_remove_all(root->sought);
}

static Root *root_of(const RootDirs *roots, pid_t pid)
{
    const Resident *resident = g_hash_table_lookup(roots->residents, GINT_TO_POINTER(pid));
    return resident ? resident->root : NULL;
}

/* Takes over `root`, which may be NULL. */
static void settle(RootDirs *roots, pid_t pid, Root *root)
{
    if (root)
        g_hash_table_insert(roots->residents, GINT_TO_POINTER(pid),
                            g_memdup2(&(Resident){root}, sizeof(Resident)));
    else
        g_hash_table_remove(roots->residents, GINT_TO_POINTER(pid));
}

/* Takes over `abode`. */
static void move_in(RootDirs *roots, pid_t pid, ProcessRoot abode)
{
    Root *before = root_of(roots, pid);
    if (abode.space_inode == roots->own_space && str_equal(abode.path, "/")) {
        settle(roots, pid, NULL);
    } else if (!before || before->abode.space_inode != abode.space_inode ||
               !str_equal(before->abode.path, abode.path)) {
        Root *outer = before && before->depth == DEEPEST_NESTING ? before->outer : before;
        Root root = {abode, outer ? g_rc_box_acquire(outer) : NULL, outer ? outer->depth + 1 : 1,
                     g_hash_table_new(NULL, NULL)};
        settle(roots, pid, g_rc_box_dup(sizeof root, &root));
        return;
    }
    process_root_clear(&abode);
}

void root_dirs_see(RootDirs *roots, pid_t pid)
{
    pid_t *recent = &roots->recent[(unsigned)pid % RECENT_SLOTS];
    if (*recent == pid)
        return;
    *recent = pid;
    ProcessRoot abode;
    while (roots->containers && containers_take(roots->containers, pid, &abode))
        move_in(roots, pid, abode);
    if (process_root_find(&abode, pid, roots->own_space))
        move_in(roots, pid, abode);
}

void root_dirs_see_fork(RootDirs *roots, pid_t pid, pid_t parent)
{
    root_dirs_see(roots, parent);
    Root *inherited = root_of(roots, parent);
    settle(roots, pid, inherited ? g_rc_box_acquire(inherited) : NULL);
    roots->recent[(unsigned)pid % RECENT_SLOTS] = 0;
    root_dirs_see(roots, pid);
}

void root_dirs_see_exit(RootDirs *roots, pid_t pid)
{
    Resident *resident = g_hash_table_lookup(roots->residents, GINT_TO_POINTER(pid));
    if (resident)
        resident->exited_in = roots->round;
}

void root_dirs_end_round(RootDirs *roots)
{
    /* The record of an exit may have been lost. */
    const u64 now = clock_now(CLOCK_MONOTONIC);
    const bool sweeps = now - roots->swept_at > NS_PER_SECOND;
    roots->swept_at = sweeps ? now : roots->swept_at;
    GHashTableIter each;
    g_hash_table_iter_init(&each, roots->residents);
    for (void *pid, *item; g_hash_table_iter_next(&each, &pid, &item);) {
        Resident *resident = item;
        if (sweeps && !resident->exited_in && kill(GPOINTER_TO_INT(pid), 0) != 0 && errno == ESRCH)
            resident->exited_in = roots->round;
        if (resident->exited_in && roots->round - resident->exited_in >= ROUNDS_KEPT)
            g_hash_table_iter_remove(&each);
    }
    memset(roots->recent, 0, sizeof roots->recent);
    roots->round++;
}

typedef struct {
    int space, result;
} Errand;

/* An ordinary user may enter a container of their own through its user namespace. Other threads
 * may have held any lock at the fork, so there are only system calls here. */
static int open_top_of_space(void *argument)
{
    const Errand *errand = argument;
    if (setns(errand->space, CLONE_NEWNS) != 0) {
        const long owner = syscall(SYS_ioctl, errand->space, NS_GET_USERNS);
        const bool is_inside =
            setns((int)owner, CLONE_NEWUSER) == 0 && setns(errand->space, CLONE_NEWNS) == 0;
        syscall(SYS_close, owner);
        if (!is_inside)
            return 1;
    }
    const long top = syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    const bool is_open = syscall(SYS_dup3, top, errand->result, O_CLOEXEC) >= 0;
    syscall(SYS_close, top);
    return !is_open;
}

/* A process with threads cannot change its user namespace. So a child that shares perch's
 * descriptors does, and puts the folder in place of one of them. */
static int open_top(const Root *root)
{
    int top = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC), status = 1;
    if (root->abode.space < 0 || top < 0)
        return top;
    g_autofree u8 *stack = g_malloc(HELPER_STACK);
    const pid_t child = clone(open_top_of_space, stack + HELPER_STACK, CLONE_FILES,
                              &(Errand){root->abode.space, top});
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
        auto_fd top =
            !binary || g_hash_table_add(root->sought, (void *)binary) ? open_top(root) : -1;
        auto_fd folder =
            top < 0 ? -1 : file_open_in_root(top, root->abode.path, O_PATH | O_DIRECTORY);
        const int found = folder < 0 ? -1 : file_open_in_root(folder, mapping->path, O_PATH);
        if (found >= 0)
            return found;
    }
    return -1;
}

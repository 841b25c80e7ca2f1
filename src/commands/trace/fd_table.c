#include "commands/trace/fd_table.h"

#include "base/file/file.h"

#include <fcntl.h>
#include <sys/ioctl.h>

typedef struct {
    char *name; /* a GRefString */
    bool closes_on_exec;
} OpenFile;

static void open_file_free(void *file)
{
    g_ref_string_release(((OpenFile *)file)->name);
    g_free(file);
}

FdTable *fd_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, open_file_free);
}

static OpenFile *find(FdTable *descriptors, i64 fd)
{
    return g_hash_table_lookup(descriptors, GINT_TO_POINTER((i32)fd));
}

/* A NULL `name` forgets the descriptor. */
static void set(FdTable *descriptors, i64 fd, char *name, bool closes_on_exec)
{
    const OpenFile file = {.name = name ? g_ref_string_acquire(name) : NULL,
                           .closes_on_exec = closes_on_exec};
    if (name)
        g_hash_table_insert(descriptors, GINT_TO_POINTER((i32)fd), g_memdup2(&file, sizeof file));
    else
        g_hash_table_remove(descriptors, GINT_TO_POINTER((i32)fd));
}

char *fd_table_name(FdTable *descriptors, i32 fd)
{
    const OpenFile *file = find(descriptors, fd);
    return file ? file->name : NULL;
}

static void copy_into(void *fd, void *file, void *copy)
{
    set(copy, GPOINTER_TO_INT(fd), ((OpenFile *)file)->name, ((OpenFile *)file)->closes_on_exec);
}

FdTable *fd_table_copy(FdTable *descriptors)
{
    FdTable *copy = fd_table_new();
    g_hash_table_foreach(descriptors, copy_into, copy);
    return copy;
}

FdTable *fd_table_of_process(pid_t pid, bool only_inherited)
{
    FdTable *descriptors = fd_table_new();
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GPtrArray) numbers = file_list(AT_FDCWD, folder);
    FOR_EACH_POINTER(char, number, numbers) {
        const int fd = (int)g_ascii_strtoll(number, NULL, 10);
        g_autofree char *link = g_build_filename(folder, number, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        g_autoptr(GRefString) name = target ? g_ref_string_new(target) : NULL;
        /* Another process's flags are not known, so its files are forgotten if it executes. */
        if (!only_inherited || fcntl(fd, F_GETFD) == 0)
            set(descriptors, fd, name, !only_inherited);
    }
    return descriptors;
}

static gboolean differs_in(void *fd, void *file, void *other)
{
    return g_strcmp0(((OpenFile *)file)->name, fd_table_name(other, GPOINTER_TO_INT(fd))) != 0;
}

void fd_table_keep_common(FdTable *descriptors, FdTable *other)
{
    g_hash_table_foreach_remove(descriptors, differs_in, other);
}

static gboolean is_in_range(void *fd, G_GNUC_UNUSED void *file, void *arguments)
{
    const u64 *range = arguments;
    return GPOINTER_TO_UINT(fd) >= (u32)range[0] && GPOINTER_TO_UINT(fd) <= (u32)range[1];
}

void fd_table_apply_entry(FdTable *descriptors, const Call *call)
{
    if (call->syscall->fd_effect == FD_EFFECT_CLOSE)
        set(descriptors, (i32)call->arguments[0], NULL, false);
    else if (call->syscall->fd_effect == FD_EFFECT_CLOSE_RANGE)
        g_hash_table_foreach_remove(descriptors, is_in_range, (void *)call->arguments);
}

static void apply_open(FdTable *descriptors, const Call *call)
{
    const Syscall *syscall = call->syscall;
    const u32 at = syscall->parameters[0].format == AS_FD;
    const char *path = call->texts[at];
    const bool is_relative = at && path && path[0] != '/' && (i32)call->arguments[0] != AT_FDCWD;
    g_autofree char *whole = !is_relative     ? g_strdup(path)
                             : call->texts[0] ? g_build_filename(call->texts[0], path, NULL)
                                              : NULL;
    g_autoptr(GRefString) name = whole ? g_ref_string_new(whole) : NULL;
    const bool has_flags = syscall->parameters[at + 1].format == AS_CONSTANTS;
    set(descriptors, call->result, name, !has_flags || call->arguments[at + 1] & O_CLOEXEC);
}

void fd_table_apply_exit(FdTable *descriptors, const Call *call)
{
    const FdEffect fd_effect = call->syscall->fd_effect;
    if (!fd_effect || call->result < 0)
        return;
    const u32 command = (u32)call->arguments[1];
    OpenFile *file = call->start ? find(descriptors, (i32)call->arguments[0]) : NULL;
    if (fd_effect == FD_EFFECT_OPEN)
        apply_open(descriptors, call);
    else if (fd_effect == FD_EFFECT_DUP)
        set(descriptors, call->result, call->texts[0],
            call->syscall->parameter_count > 2 && call->arguments[2]);
    else if (fd_effect == FD_EFFECT_FCNTL && call->start &&
             (command == F_DUPFD || command == F_DUPFD_CLOEXEC))
        set(descriptors, call->result, call->texts[0], command == F_DUPFD_CLOEXEC);
    else if (file && fd_effect == FD_EFFECT_FCNTL && command == F_SETFD)
        file->closes_on_exec = call->arguments[2] & FD_CLOEXEC;
    else if (file && fd_effect == FD_EFFECT_IOCTL && command == FIOCLEX)
        file->closes_on_exec = true;
}

static gboolean closes_on_exec(G_GNUC_UNUSED void *fd, void *file, G_GNUC_UNUSED void *context)
{
    return ((OpenFile *)file)->closes_on_exec;
}

void fd_table_apply_exec(FdTable *descriptors)
{
    g_hash_table_foreach_remove(descriptors, closes_on_exec, NULL);
}

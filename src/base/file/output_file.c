#include "base/file/output_file.h"

#include "base/file/file.h"
#include "base/os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

enum { PRIVATE_MODE = 0600, COPY_SIZE = 1 << 16 };

static bool fail_with_errno(const char *verb, const OutputFile *file, GError **error)
{
    return fail(error, error_kind(errno), "cannot %s %s: %s", verb, file->path, g_strerror(errno));
}

/* The name must not start with the output's, as programs that collect rotated files take every
 * NAME.something. */
static char *temporary_name(const char *folder)
{
    return g_strdup_printf("%s/.perch-%08x%08x", folder, g_random_int(), g_random_int());
}

static int creation_mode(const OutputFile *file)
{
    return file->kind->is_public ? DEFFILEMODE : PRIVATE_MODE;
}

static int open_temporary(OutputFile *file, const char *folder)
{
    g_autofree char *name = temporary_name(folder);
    const int fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, creation_mode(file));
    file->temporary = fd < 0 ? NULL : g_steal_pointer(&name);
    return fd;
}

static void remove_temporary(OutputFile *file)
{
    if (file->temporary)
        unlink(file->temporary);
    g_clear_pointer(&file->temporary, g_free);
}

/* An O_TMPFILE file leaves nothing behind if perch is killed. But linking it later needs /proc, and
 * does not work on NFS. */
static bool open_new(OutputFile *file, const char *folder)
{
    file->method = PUBLISH_LINK;
    file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, creation_mode(file));
    if (file->fd >= 0 && access(fd_path(file->fd).text, F_OK) == 0)
        return true;
    fd_close(&file->fd);
    file->method = file->flags & OUTPUT_GROWS ? PUBLISH_RENAME : PUBLISH_COPY;
    file->fd = open_temporary(file, folder);
    if (file->method == PUBLISH_COPY)
        remove_temporary(file);
    return file->fd >= 0;
}

/* The path is already resolved, so follow only /proc's links. Any other link is new, and may be an
 * attack. */
static int open_existing(const OutputFile *file)
{
    const bool follows =
        g_str_has_prefix(file->path, "/proc/") || output_target_descriptor(file->path) >= 0;
    /* The workload's output may go to the same file. */
    const bool appends =
        file->flags & OUTPUT_APPENDS || (file->flags & OUTPUT_GROWS && !file->kind->keeps_old);
    return open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (follows ? 0 : O_NOFOLLOW) |
                                (appends ? O_APPEND : 0));
}

/* fchmod fails on another user's file. That is fine, as its owner chose the mode. */
static void make_private(const OutputFile *file, int fd)
{
    if (!file->kind->is_public)
        fchmod(fd, PRIVATE_MODE);
}

static bool open_in_place(OutputFile *file)
{
    const int fd = open_existing(file);
    if (fd < 0)
        return false;
    if (file->flags & OUTPUT_GROWS) {
        if (file->kind->keeps_old)
            make_private(file, fd);
        file->method = PUBLISH_IN_PLACE;
        file->fd = fd;
        return true;
    }
    file->target = fd;
    const bool is_open = open_new(file, g_get_tmp_dir());
    file->method = PUBLISH_COPY;
    return is_open;
}

static bool is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, 0, &status) == 0 &&
           status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static bool needs_same_inode(const OutputFile *file, const struct stat *old, const char *folder)
{
    const bool cannot_rename = !old->st_nlink || is_mount_point(file->path) ||
                               faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) != 0;
    if (file->kind->keeps_old)
        return cannot_rename && !old->st_size;
    /* Whoever made an empty file for the output may be holding it open. */
    return cannot_rename || file->flags & OUTPUT_APPENDS ||
           (!old->st_size && old->st_uid == geteuid());
}

bool output_file_adopt(OutputFile *file, int fd, const char *name, GError **error)
{
    *file = (OutputFile){.path = g_strdup(name), .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), .target = -1};
    if (file->fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return true;
    errno = EBADF;
    return fail_with_errno("write", file, error);
}

bool output_file_open(OutputFile *file, const char *path, const OutputKind *kind, OutputFlags flags,
                      GError **error)
{
    /* For /dev/stdout and the like, the shell has already truncated the file or wants it appended
     * to. */
    const int given = output_target_descriptor(path);
    struct stat old;
    if (given >= 0 && !kind->keeps_old && fstat(given, &old) == 0 && !S_ISCHR(old.st_mode))
        return output_file_adopt(file, given, path, error);

    *file = (OutputFile){.path = output_target_resolve(path, error),
                         .fd = -1,
                         .kind = kind,
                         .flags = flags,
                         .target = -1};
    if (!file->path || !output_target_check(file->path, kind, flags, error))
        return false;
    const bool exists = stat(file->path, &old) == 0;
    file->found = exists ? old : (struct stat){0};
    file->is_regular = !exists || S_ISREG(old.st_mode);
    if (!file->is_regular)
        return (file->fd = open_existing(file)) >= 0 || fail_with_errno("write", file, error);
    g_autofree char *folder = g_path_get_dirname(file->path);
    if (exists && needs_same_inode(file, &old, folder))
        return open_in_place(file) || fail_with_errno("write", file, error);
    /* Another run may be adding to the same new file. */
    if (flags & OUTPUT_APPENDS) {
        file->method = PUBLISH_IN_PLACE;
        file->fd = open(file->path, O_CREAT | O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
                        creation_mode(file));
        return file->fd >= 0 || fail_with_errno("create", file, error);
    }
    return open_new(file, folder) || fail_with_errno("create", file, error);
}

static bool copy(int from, int to)
{
    g_autofree u8 *buffer = g_malloc(COPY_SIZE);
    for (off_t at = 0;;) {
        const ssize_t got = pread(from, buffer, COPY_SIZE, at);
        if (got <= 0 || !file_write_all(to, buffer, (size_t)got))
            return got == 0;
        at += got;
    }
}

/* Allocate the space first, so that a full disk leaves the old contents intact. */
static bool copy_in_place(const OutputFile *file)
{
    const off_t size = lseek(file->fd, 0, SEEK_END);
    if (fallocate(file->target, FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return false;
    make_private(file, file->target);
    return copy(file->fd, file->target) && ftruncate(file->target, size) == 0;
}

/* Under sudo, a replaced file stays the calling user's. A recording does not, or root would refuse
 * to read it. */
static bool copy_owner_and_mode(const OutputFile *file, int fd, const struct stat *old)
{
    if (file->kind->keeps_old || !file_owner_is_caller(old))
        return true;
    return (!file->kind->is_public || fchmod(fd, old->st_mode & ACCESSPERMS) == 0) &&
           (geteuid() != 0 || fchown(fd, old->st_uid, old->st_gid) == 0 || errno == EPERM ||
            errno == EINVAL);
}

static bool give_temporary_name(OutputFile *file, const struct stat *old)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    auto_fd copied = file->method == PUBLISH_COPY ? open_temporary(file, folder) : -1;
    if (file->method == PUBLISH_COPY && (copied < 0 || !copy(file->fd, copied)))
        return false;
    if (file->method == PUBLISH_LINK) {
        file->temporary = temporary_name(folder);
        if (linkat(AT_FDCWD, fd_path(file->fd).text, AT_FDCWD, file->temporary,
                   AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    return !old || copy_owner_and_mode(file, copied < 0 ? file->fd : copied, old);
}

static void *close_last_reference(void *fd)
{
    close(GPOINTER_TO_INT(fd));
    return NULL;
}

void output_file_remove(const char *path)
{
    const int held = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (held < 0)
        return;
    unlink(path);
    pthread_t thread;
    if (thread_start(&thread, close_last_reference, GINT_TO_POINTER(held)) == 0)
        pthread_detach(thread);
    else
        close(held);
}

static bool publish_by_renaming(OutputFile *file, GError **error)
{
    struct stat old;
    const bool exists = lstat(file->path, &old) == 0 && S_ISREG(old.st_mode);
    /* Check again, as another file may have appeared during a long run. */
    if (!output_target_check(file->path, file->kind, file->flags, error))
        return false;
    if (!give_temporary_name(file, exists ? &old : NULL))
        return fail_with_errno("write", file, error);
    g_autofree char *kept = g_strconcat(file->path, ".old", NULL);
    const bool keeps = file->kind->keeps_old && exists && old.st_size;
    if (keeps)
        output_file_remove(kept);
    if (keeps && rename(file->path, kept) != 0)
        return fail(error, error_kind(errno), "cannot keep the earlier %s as %s: %s", file->path,
                    kept, g_strerror(errno));
    if (rename(file->temporary, file->path) != 0)
        return fail_with_errno("create", file, error);
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

static bool was_written_meanwhile(const OutputFile *file)
{
    struct stat now;
    return stat(file->path, &now) == 0 && file_is_same(&now, &file->found) && now.st_size &&
           (now.st_size != file->found.st_size ||
            timespec_ns(now.st_mtim) != timespec_ns(file->found.st_mtim));
}

/* Nothing has been written yet. Keep the descriptor's number, as the caller may have copied it. */
static bool switch_to_appending(OutputFile *file)
{
    auto_fd fd = open_existing(file);
    if (fd < 0 || dup3(fd, file->fd, O_CLOEXEC) < 0)
        return false;
    file->method = PUBLISH_IN_PLACE;
    file->flags |= OUTPUT_APPENDS;
    return true;
}

static bool publish(OutputFile *file, GError **error)
{
    const bool may_lose = !file->kind->keeps_old || file->target >= 0;
    if (may_lose && !(file->flags & OUTPUT_APPENDS) && was_written_meanwhile(file)) {
        if (!(file->flags & (OUTPUT_GROWS | OUTPUT_CLOBBERS)))
            return fail(error, ERROR_PERMISSION,
                        "something else has written to %s meanwhile, which would be lost (give "
                        "another name, or --clobber)",
                        file->path);
        if (file->flags & OUTPUT_GROWS && !switch_to_appending(file))
            return fail_with_errno("write", file, error);
    }
    if (file->target >= 0)
        return copy_in_place(file) || fail_with_errno("write", file, error);
    if (file->method != PUBLISH_IN_PLACE)
        return publish_by_renaming(file, error);
    make_private(file, file->fd);
    return file->kind->keeps_old || file->flags & OUTPUT_APPENDS || !file->found.st_size ||
           ftruncate(file->fd, 0) == 0 || fail_with_errno("write", file, error);
}

bool output_file_publish(OutputFile *file, GError **error)
{
    if (file->is_published || file->method == PUBLISH_NOTHING)
        return file->is_published = true;
    /* Block signals: Ctrl-C here would leave the temporary name or half a copy. */
    sigset_t held, before;
    sigfillset(&held);
    sigdelset(&held, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    file->is_published = publish(file, error);
    remove_temporary(file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return file->is_published;
}

bool output_file_restore(OutputFile *file, GError **error)
{
    file->method = PUBLISH_COPY;
    file->is_published = false;
    return output_file_publish(file, error);
}

void output_file_clear(OutputFile *file)
{
    if (!file->path)
        return;
    remove_temporary(file);
    fd_close(&file->fd);
    fd_close(&file->target);
    g_clear_pointer(&file->path, g_free);
}

bool output_file_write(const char *path, const OutputKind *kind, OutputFlags flags, Bytes content,
                       GError **error)
{
    g_auto(OutputFile) file = {0};
    if (!output_file_open(&file, path, kind, flags, error))
        return false;
    /* Without the sync, a power cut could leave an empty file in place of the old one. */
    if (!file_write_all(file.fd, content.data, content.size) ||
        (file.is_regular && fdatasync(file.fd) != 0))
        return fail_with_errno("write", &file, error);
    return output_file_publish(&file, error);
}

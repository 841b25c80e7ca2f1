#include "commands/daemon/daemon_base.h"

#include "base/file/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int daemon_open_folder(int parent, const char *path, int flags)
{
    if (mkdirat(parent, path, 0755) != 0 && errno != EEXIST)
        return -1;
    auto_fd folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0)
        return -1;
    if (file_owner_is_caller(&status) && !(status.st_mode & S_IWOTH))
        return fd_steal(&folder);
    errno = EPERM;
    return -1;
}

int daemon_open_output(int folder)
{
    return openat(folder, DAEMON_OUTPUT, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
                  0644);
}

/* Through the folder's descriptor, as an address has room for only 107 bytes. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/" DAEMON_CONTROL,
               fd_path(folder).text);
    return address;
}

/* A lock of this kind passes to a forked process, and also excludes perf's daemon. */
static bool take_lock(DaemonBase *base, pid_t *owner, GError **error)
{
    base->lock = openat(base->folder, DAEMON_LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (base->lock >= 0 && fcntl(base->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return true;
    const int cause = errno;
    if (base->lock >= 0 && (cause == EAGAIN || cause == EACCES)) {
        g_autofree char *pid = file_read_text(base->folder, DAEMON_LOCK);
        *owner = (pid_t)g_ascii_strtoll(pid ?: "", NULL, 10);
    }
    return fail(error, error_kind(cause), "cannot lock %s/" DAEMON_LOCK ": %s", base->path,
                g_strerror(cause));
}

/* The socket's file gets the mode that the socket has. */
static bool start_listening(DaemonBase *base, GError **error)
{
    const struct sockaddr_un address = address_in(base->folder);
    struct stat status;
    if (fstatat(base->folder, DAEMON_CONTROL, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISSOCK(status.st_mode))
        unlinkat(base->folder, DAEMON_CONTROL, 0);
    base->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (base->listener >= 0 && fchmod(base->listener, 0600) == 0 &&
            bind(base->listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
            listen(base->listener, SOMAXCONN) == 0) ||
           fail(error, error_kind(errno), "cannot make the socket %s/" DAEMON_CONTROL ": %s",
                base->path, g_strerror(errno));
}

bool daemon_base_claim(DaemonBase *base, const char *path, pid_t *owner, GError **error)
{
    *base = (DaemonBase){
        .path = path, .folder = daemon_open_folder(AT_FDCWD, path, 0), .lock = -1, .listener = -1};
    if (base->folder < 0)
        return fail(error, error_kind(errno), "cannot use the folder %s: %s", path,
                    errno == EPERM ? "it is another user's, or anyone may write to it"
                                   : g_strerror(errno));
    if (!take_lock(base, owner, error))
        return false;
    daemon_base_set_pid(base, getpid());
    return start_listening(base, error);
}

void daemon_base_set_pid(const DaemonBase *base, pid_t pid)
{
    if (ftruncate(base->lock, 0) == 0 && lseek(base->lock, 0, SEEK_SET) == 0)
        dprintf(base->lock, "%d", pid);
}

void daemon_base_close(DaemonBase *base)
{
    if (!base->path)
        return;
    fd_close(&base->listener);
    fd_close(&base->lock);
    fd_close(&base->folder);
}

int daemon_accept(const DaemonBase *base)
{
    auto_fd connection = accept4(base->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    if (connection < 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return -1;
    if (peer.uid != 0 && peer.uid != geteuid()) {
        daemon_log("refused process %d, of user %u", peer.pid, peer.uid);
        return -1;
    }
    /* So that a client that has been stopped does not hold up the daemon. */
    const struct timeval patience = {.tv_sec = 2};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return fd_steal(&connection);
}

int daemon_connect(const char *path, GError **error)
{
    auto_fd folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const struct sockaddr_un address = address_in(folder);
    auto_fd connection = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 &&
        connect(connection, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd_steal(&connection);
    if (errno == ENOENT || errno == ECONNREFUSED)
        error_set(error, ERROR_NOT_FOUND, "no daemon is running in %s (see 'perch daemon start')",
                  path);
    else
        error_set(error, error_kind(errno), "cannot reach the daemon in %s: %s%s", path,
                  g_strerror(errno), errno == EACCES ? " (only its owner may command it)" : "");
    return -1;
}

GBytes *daemon_receive(int connection)
{
    GString *all = g_string_new(NULL);
    char part[1 << 12];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(connection, part, sizeof part))) > 0;)
        text_bytes(all, part, (size_t)size);
    return g_string_free_to_bytes(all);
}

G_GNUC_PRINTF(1, 2) void daemon_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T.%f"),
                    *safe = text_dup_printable(message);
    dprintf(STDOUT_FILENO, "[%s] %s\n", time, safe);
}

#include "base/os/cleanup_process.h"

#include "base/file/file.h"
#include "base/os/descriptors.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* An inherited pipe would keep its reader waiting, and an inherited event would stay busy. */
static void close_all_but(const GArray *ascending)
{
    int first = 0;
    FOR_EACH(int, fd, ascending) {
        descriptors_close_between(first, *fd);
        first = *fd + 1;
    }
    descriptors_close_between(first, INT_MAX);
}

static void wait_for_close(int socket_fd)
{
    char nothing;
    if (chdir("/") == 0 && send(socket_fd, "", 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(read(socket_fd, &nothing, 1));
}

int cleanup_process_start(const char *name, const GArray *kept, void (*work)(const void *context),
                          const void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    g_autoptr(GArray) all_kept = g_array_append_val(g_array_copy((GArray *)kept), ends[1]);
    g_array_sort(all_kept, compare_ints);
    const pid_t parent = fork();
    if (parent == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        prctl(PR_SET_NAME, name); /* so that `killall perch` spares it */
        close_all_but(all_kept);
        if (setsid() >= 0 && fork() == 0) {
            wait_for_close(ends[1]);
            work(context);
        }
        _exit(0);
    }
    close(ends[1]);
    if (parent > 0)
        TEMP_FAILURE_RETRY(waitpid(parent, NULL, 0));
    char ready;
    if (TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) != 1)
        fd_close(&ends[0]);
    return ends[0];
}

void cleanup_process_finish(int socket_fd)
{
    char nothing;
    if (shutdown(socket_fd, SHUT_WR) == 0)
        TEMP_FAILURE_RETRY(read(socket_fd, &nothing, 1));
}

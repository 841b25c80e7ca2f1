#include "kernel/target/workload.h"

#include "base/file/file.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

/* The channel closes on a successful exec, and otherwise carries back the errno. */
G_GNUC_NORETURN static void wait_then_execute(int channel, char *const *words,
                                              const sigset_t *blocked)
{
    char go;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(STATUS_NOT_RUNNABLE);
    /* Unblock signals only now, so that Ctrl-C ends the run instead of making its start fail. */
    sigprocmask(SIG_SETMASK, blocked, NULL);
    execvp(words[0], words);
    int cause = errno;
    file_write_all(channel, &cause, sizeof cause);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

bool workload_prepare(Workload *workload, char *const *words, const sigset_t *blocked,
                      bool redirects_stdout, GError **error)
{
    int ends[2];
    *workload = (Workload){.words = words, .channel = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, error_kind(errno), "cannot start %s: %s", words[0], g_strerror(errno));
    pid_t pid = fork();
    int cause = errno;
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0) {
        if (redirects_stdout)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        wait_then_execute(ends[1], words, blocked);
    }
    /* Some services ignore SIGCHLD, which would leave no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    workload->channel = ends[0];
    workload->pid = MAX(pid, 0);
    return pid > 0 ||
           fail(error, error_kind(cause), "cannot start %s: %s", words[0], g_strerror(cause));
}

bool workload_start(Workload *workload, GError **error)
{
    int cause = 0;
    if (send(workload->channel, "", 1, MSG_NOSIGNAL) != 1 ||
        TEMP_FAILURE_RETRY(read(workload->channel, &cause, sizeof cause)) < 0)
        cause = errno;
    fd_close(&workload->channel);
    return !cause || fail(error, error_kind(cause), "cannot run %s: %s", workload->words[0],
                          g_strerror(cause));
}

static bool reap(Workload *workload, int flags)
{
    int status;
    if (workload->pid &&
        TEMP_FAILURE_RETRY(wait4(workload->pid, &status, flags, &workload->usage)) > 0) {
        workload->status =
            WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
        workload->pid = 0;
    }
    return !workload->pid;
}

bool workload_has_ended(Workload *workload)
{
    return reap(workload, WNOHANG);
}

void workload_finish(Workload *workload)
{
    fd_close(&workload->channel);
    reap(workload, 0);
}

void workload_abandon(Workload *workload)
{
    workload->pid = 0;
    workload->status = STATUS_SIGNALLED + SIGINT;
}

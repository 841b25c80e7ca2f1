#include "commands/daemon/daemon_session.h"

#include "base/file/file.h"
#include "base/os/thread.h"
#include "kernel/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* For a recorder to write what it has. */
enum { SECONDS_TO_STOP = 60 };

u64 daemon_now(void)
{
    return clock_now(CLOCK_BOOTTIME);
}

void daemon_session_clear(void *context)
{
    DaemonSession *session = context;
    g_free(session->name);
    g_free(session->run);
    g_free(session->next);
}

void daemon_session_configure(DaemonSession *session, const char *run)
{
    const bool is_active = daemon_session_is_active(session);
    if (is_active && run && str_equal(run, session->run))
        return;
    g_free(session->next);
    session->next = g_strdup(run);
    if (!is_active)
        return;
    daemon_log("stopping session '%s'", session->name);
    session->kill_at = daemon_now() + SECONDS_TO_STOP * NS_PER_SECOND;
    /* In this order, as a SIGCONT that comes while the recorder exits hangs LeakSanitizer. */
    kill(session->pid, SIGCONT);
    kill(session->pid, SIGTERM);
}

/* The recorder finishes its file however the daemon ends, and gets no Ctrl-C but through it. */
static void prepare_recorder(void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0);
    thread_allow_signals(context);
}

static bool make_fifo(int folder, const char *name)
{
    return mkfifoat(folder, name, 0600) == 0 || errno == EEXIST;
}

static bool spawn(DaemonSession *session, const DaemonBase *base, const char *program,
                  GError **error)
{
    g_autofree char *name = g_strdup_printf(SESSION_FOLDER, session->name);
    auto_fd folder = daemon_open_folder(base->folder, name, O_NOFOLLOW);
    auto_fd output = folder < 0 ? -1 : daemon_open_output(folder);
    if (output < 0 || !make_fifo(folder, DAEMON_CONTROL) || !make_fifo(folder, SESSION_ACK))
        return fail(error, error_kind(errno), "cannot set up %s/%s: %s", base->path, name,
                    g_strerror(errno));
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line = g_strdup_printf(
        "%s record --control=fifo:" DAEMON_CONTROL "," SESSION_ACK " %s", quoted, session->run);
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(line, NULL, &words, error) &&
           g_spawn_async_with_fds(fd_path(folder).text, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                  prepare_recorder, NULL, &session->pid, -1, output, output, error);
}

static void start(DaemonSession *session, const DaemonBase *base, const char *program)
{
    g_autoptr(GError) error = NULL;
    g_free(session->run);
    session->run = g_steal_pointer(&session->next);
    session->started_at = daemon_now();
    if (spawn(session, base, program, &error))
        daemon_log("started session '%s' (pid %d): %s", session->name, session->pid, session->run);
    else
        daemon_log("cannot start session '%s': %s", session->name, error->message);
}

void daemon_session_advance(DaemonSession *session, const DaemonBase *base, const char *program)
{
    int status;
    if (session->pid && waitpid(session->pid, &status, WNOHANG) > 0) {
        if (WIFSIGNALED(status))
            daemon_log("session '%s' was killed by signal %d", session->name, WTERMSIG(status));
        else
            daemon_log("session '%s' exited, status=%d", session->name, WEXITSTATUS(status));
        session->pid = 0;
        session->kill_at = 0;
    }
    if (session->kill_at && daemon_now() >= session->kill_at) {
        daemon_log("session '%s' has not stopped in %d s", session->name, SECONDS_TO_STOP);
        kill(-session->pid, SIGKILL);
        session->kill_at = UINT64_MAX;
    }
    if (!session->pid && session->next)
        start(session, base, program);
}

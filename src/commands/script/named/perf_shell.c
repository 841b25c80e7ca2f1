#include "commands/script/named/perf_shell.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILLED = 128 };

static void restore_signals(void *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
}

/* The terminal sends its signals to the shell too. One from a process is passed on. */
static int wait_for(GPid shell, const sigset_t *awaited)
{
    int status = 0;
    for (siginfo_t got; waitpid(shell, &status, WNOHANG) == 0;)
        if (sigwaitinfo(awaited, &got) > 0 && got.si_signo != SIGCHLD && got.si_code == SI_USER)
            kill(shell, got.si_signo);
    return WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_shell(const char *command, char **environment, int *status, GError **error)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, none would come */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    const char *words[] = {"/bin/sh", "-c", command, "perch", NULL};
    const GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    GPid shell;
    if (!g_spawn_async(NULL, (char **)words, environment, flags, restore_signals, &before, &shell,
                       NULL))
        return fail(error, ERROR_SYSTEM, "cannot run %s", *words);
    *status = wait_for(shell, &awaited);
    return true;
}

/* A link at the head of PATH also serves the scripts' own children, as an alias would not. */
bool perf_shell_run(const char *command, const char *exec_path, int *status, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *folder = self ? g_dir_make_tmp("perch-XXXXXX", error) : NULL;
    if (!folder)
        return error_from_glib(error);
    g_autofree char *link = g_build_filename(folder, "perf", NULL);
    g_autofree char *path = g_strjoin(":", folder, g_getenv("PATH") ?: "/usr/bin:/bin", NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", path, true);
    if (exec_path)
        environment = g_environ_setenv(environment, "PERF_EXEC_PATH", exec_path, true);
    bool has_run;
    if (strchr(folder, ':'))
        has_run = fail(error, ERROR_INVALID, "TMPDIR has a colon, so it cannot be in PATH");
    else if (symlink(self, link) != 0 || access(link, X_OK) != 0)
        has_run = fail(error, error_kind(errno), "cannot make %s: %s", link, g_strerror(errno));
    else
        has_run = run_shell(command, environment, status, error);
    unlink(link);
    rmdir(folder);
    return has_run;
}

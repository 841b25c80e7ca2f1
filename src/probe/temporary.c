#include "probe/temporary.h"

#include "base/error.h"
#include "base/file.h"
#include "probe/registry.h"
#include "system/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { FIRST_PAUSE_US = 1000, LONGEST_PAUSE_US = 500000 };

struct TemporaryProbes {
    int tracefs;
    int lifeline; /* the watcher acts when this is closed */
    char *group, *folder;
};

TemporaryProbes *temporary_probes_new(void)
{
    TemporaryProbes *probes = g_new(TemporaryProbes, 1);
    /* A pid alone could be in use in another container. */
    char *group = g_strdup_printf("perch_%d_%04x", getpid(), g_random_int() & 0xffff);
    *probes = (TemporaryProbes){-1, -1, group, g_build_filename("events", group, NULL)};
    return probes;
}

/* False if any is still in use. It avoids GLib, whose locks a forked child may find taken. */
static bool remove_all(const TemporaryProbes *probes)
{
    struct dirent **entries = NULL;
    const int count = scandirat(probes->tracefs, probes->folder, &entries, NULL, NULL);
    bool is_any_busy = false;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type == DT_DIR && entries[i]->d_name[0] != '.')
            is_any_busy |=
                !probe_registry_remove(probes->tracefs, probes->group, entries[i]->d_name) &&
                errno == EBUSY;
        free(entries[i]);
    }
    free(entries);
    return !is_any_busy;
}

static void close_between(int first, int end)
{
    struct rlimit limit;
    if (first >= end || close_range((unsigned)first, (unsigned)end - 1, 0) == 0 ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (int fd = first; fd < end && (rlim_t)fd < limit.rlim_cur; fd++) /* before Linux 5.9 */
        close(fd);
}

/* An inherited pipe would keep its reader waiting, and an inherited event would stay busy. */
static void close_all_but(int one, int other)
{
    close_between(0, MIN(one, other));
    close_between(MIN(one, other) + 1, MAX(one, other));
    close_between(MAX(one, other) + 1, INT_MAX);
}

G_GNUC_NORETURN static void watch(const TemporaryProbes *probes, int lifeline)
{
    prctl(PR_SET_NAME, "probe-watcher"); /* so that `killall perch` spares it */
    close_all_but(probes->tracefs, lifeline);
    char nothing;
    if (chdir("/") == 0 && send(lifeline, "", 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(read(lifeline, &nothing, 1));
    /* The kernel closes a dead process's events in its own time. */
    for (useconds_t pause = FIRST_PAUSE_US; !remove_all(probes);
         pause = MIN(2 * pause, LONGEST_PAUSE_US))
        usleep(pause);
    _exit(0);
}

/* The watcher is an orphan in a session of its own: no one waits for it, and no signal that is
 * meant for perch's process group reaches it. */
static bool start_watcher(TemporaryProbes *probes, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start the process that removes probes: %s", g_strerror(errno));
    const pid_t parent = fork();
    if (parent == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        if (setsid() >= 0 && fork() == 0)
            watch(probes, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    probes->lifeline = ends[0];
    if (parent > 0)
        TEMP_FAILURE_RETRY(waitpid(parent, NULL, 0));
    char ready;
    if (TEMP_FAILURE_RETRY(read(probes->lifeline, &ready, 1)) == 1)
        return true;
    fd_close(&probes->lifeline);
    return fail(error, "cannot start the process that removes probes (see 'ulimit -u')");
}

char *temporary_probes_add(TemporaryProbes *probes, const ProbeDefinition *definition,
                           GError **error)
{
    ProbeDefinition own = *definition;
    own.group = probes->group;
    own.arguments = own.arguments ?: "";
    if (probes->tracefs < 0)
        probes->tracefs = tracefs_open(error);
    const bool is_added = probes->tracefs >= 0 &&
                          probe_registry_check(probes->tracefs, own.kind, error) &&
                          (probes->lifeline >= 0 || start_watcher(probes, error)) &&
                          probe_registry_add(probes->tracefs, &own, error);
    return is_added ? probe_definition_name(&own) : NULL;
}

void temporary_probes_free(TemporaryProbes *probes)
{
    if (probes->lifeline >= 0)
        remove_all(probes);
    fd_close(&probes->lifeline);
    fd_close(&probes->tracefs);
    g_free(probes->group);
    g_free(probes->folder);
    g_free(probes);
}

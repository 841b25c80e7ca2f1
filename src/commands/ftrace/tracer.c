#include "commands/ftrace/tracer.h"

#include "base/file/file.h"
#include "base/text.h"
#include "system/tracefs.h"
#include "ui/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static char *read_in(int tracefs, const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    return file_read_text(tracefs, path);
}

char *tracer_read(const Tracer *tracer, const char *file)
{
    return read_in(tracer->tracefs, tracer->folder, file);
}

static bool lists(const Tracer *tracer, const char *folder, const char *file, const char *word)
{
    g_autofree char *words = read_in(tracer->tracefs, folder, file);
    return words && text_list_has(words, " ", word);
}

/* Runs that change nothing shared hold the lock together. */
static bool take_lock(const Tracer *tracer, int kind, GError **error)
{
    return flock(tracer->lock, kind | LOCK_NB) == 0 ||
           fail(error, ERROR_EXHAUSTED,
                "another perch ftrace is running, and the kernel has one set of the %s tracer's "
                "settings for both (wait for it to end)",
                tracer->name);
}

bool tracer_claim_shared_settings(Tracer *tracer, GError **error)
{
    if (tracer->is_exclusive)
        return true;
    if (!take_lock(tracer, LOCK_EX, error))
        return false;
    g_autoptr(GPtrArray) instances = file_list(tracer->tracefs, "instances");
    g_ptr_array_add(instances, g_strdup(".."));
    FOR_EACH_POINTER(char, name, instances) {
        g_autofree char *folder = g_build_filename("instances", name, NULL);
        if (lists(tracer, folder, "current_tracer", tracer->name))
            return fail(error, ERROR_EXHAUSTED,
                        "the %s tracer is in use, and this would change its settings (if nobody "
                        "needs it, write nop to current_tracer in tracefs%s%s)",
                        tracer->name, str_equal(name, "..") ? "" : "'s ",
                        str_equal(name, "..") ? "" : folder);
    }
    tracer->is_exclusive = true;
    return true;
}

static bool claim_top_level(Tracer *tracer, GError **error)
{
    if (!take_lock(tracer, LOCK_EX, error))
        return false;
    g_autofree char *events = read_in(tracer->tracefs, ".", "set_event");
    if (!lists(tracer, ".", "current_tracer", NO_TRACER) || (events && *events))
        return fail(error, ERROR_EXHAUSTED,
                    "this kernel has only one %s tracer, and ftrace is in use (if nobody needs it, "
                    "write nop to current_tracer in tracefs, and empty set_event)",
                    tracer->name);
    tracer->is_exclusive = true;
    return true;
}

/* Before Linux 6.11, instances have no graph tracer. */
static bool choose_folder(Tracer *tracer, GError **error)
{
    tracer->folder = g_strdup_printf("instances/perch-%d-%08x", getpid(), g_random_int());
    if (!undo_log_add_folder(&tracer->undo, tracer->folder) ||
        mkdirat(tracer->tracefs, tracer->folder, 0750) != 0)
        return fail(error, error_kind(errno), "cannot make an instance in tracefs: %s%s",
                    g_strerror(errno),
                    error_kind(errno) == ERROR_PERMISSION ? " (run perch with sudo)" : "");
    if (lists(tracer, tracer->folder, "available_tracers", tracer->name))
        return !str_equal(tracer->name, GRAPH_TRACER) || take_lock(tracer, LOCK_SH, error);
    unlinkat(tracer->tracefs, tracer->folder, AT_REMOVEDIR);
    g_free(tracer->folder);
    tracer->folder = g_strdup(".");
    if (!claim_top_level(tracer, error))
        return false;
    g_autofree char *was_on = tracer_read(tracer, "tracing_on");
    return undo_log_add_file(&tracer->undo, "tracing_on", was_on ?: "1") ||
           fail(error, error_kind(errno), "cannot note ftrace's settings: %s", g_strerror(errno));
}

bool tracer_open(Tracer *tracer, const char *name, MessageFunction *explain, GError **error)
{
    *tracer = (Tracer){.name = name,
                       .tracefs = tracefs_open(error),
                       .lock = -1,
                       .undo = {.entries = -1, .lifeline = -1},
                       .explain = explain};
    if (tracer->tracefs < 0)
        return false;
    tracer->lock = openat(tracer->tracefs, "available_tracers", O_RDONLY | O_CLOEXEC);
    if (tracer->lock < 0)
        return fail(error, error_kind(errno),
                    "cannot list ftrace's tracers: %s (run perch with sudo)", g_strerror(errno));
    if (!lists(tracer, ".", "available_tracers", name))
        return fail(error, ERROR_UNSUPPORTED,
                    "this kernel was built without the %s tracer (see 'perch trace --latency' and "
                    "'perch probe')",
                    name);
    if (!undo_log_open(&tracer->undo, tracer->tracefs, tracer->lock, error) ||
        !choose_folder(tracer, error))
        return false;
    explain("using the %s tracer in tracefs's folder %s", name, tracer->folder);
    return tracer_switch(tracer, false) ||
           fail(error, error_kind(errno), "cannot turn tracing off: %s", g_strerror(errno));
}

void tracer_close(Tracer *tracer)
{
    if (!tracer->name)
        return;
    if (!undo_log_close(&tracer->undo))
        terminal_say(
            "warning: cannot put all of ftrace's settings back: %s (see tracefs's folder %s)",
            g_strerror(errno), tracer->folder);
    /* The cleanup process shares the lock, and may take a moment to exit. */
    if (tracer->lock >= 0)
        flock(tracer->lock, LOCK_UN);
    fd_close(&tracer->lock);
    fd_close(&tracer->tracefs);
    g_free(tracer->folder);
    *tracer = (Tracer){0};
}

bool tracer_switch(const Tracer *tracer, bool on)
{
    g_autofree char *path = g_build_filename(tracer->folder, "tracing_on", NULL);
    auto_fd fd = openat(tracer->tracefs, path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && file_write_all(fd, on ? "1" : "0", 1);
}

bool tracer_has(const Tracer *tracer, const char *file)
{
    g_autofree char *path = g_build_filename(tracer->folder, file, NULL);
    return faccessat(tracer->tracefs, path, F_OK, 0) == 0;
}

int tracer_open_pipe(const Tracer *tracer, const char *file, GError **error)
{
    g_autofree char *path = g_build_filename(tracer->folder, file, NULL);
    const int fd = openat(tracer->tracefs, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        error_set(error, error_kind(errno), "cannot open %s in tracefs: %s", path,
                  g_strerror(errno));
    return fd;
}

u64 tracer_lost_events(const Tracer *tracer, const GArray *cpus)
{
    u64 lost = 0;
    FOR_EACH(int, cpu, cpus) {
        g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/stats", *cpu);
        g_autofree char *stats = tracer_read(tracer, file);
        for (char *rest = stats, *line; (line = strsep(&rest, "\n"));) {
            const char *name = strsep(&line, ":");
            if (line && text_list_has("overrun,commit overrun,dropped events", ",", name))
                lost += g_ascii_strtoull(line, NULL, 10);
        }
    }
    return lost;
}

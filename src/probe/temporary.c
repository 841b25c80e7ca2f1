#include "probe/temporary.h"

#include "base/file/file.h"
#include "base/os/cleanup_process.h"
#include "probe/dynamic_events.h"
#include "system/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

enum { FIRST_PAUSE_US = 1000, LONGEST_PAUSE_US = 500000 };

struct TemporaryProbes {
    int tracefs;
    int watcher_pipe; /* the watcher acts when this is closed */
    char *group, *folder;
    GArray *added;
};

TemporaryProbes *temporary_probes_new(void)
{
    TemporaryProbes *probes = g_new(TemporaryProbes, 1);
    /* A pid alone could be in use in another container. */
    char *group = g_strdup_printf("perch_%d_%04x", getpid(), g_random_int() & 0xffff);
    *probes = (TemporaryProbes){.tracefs = -1,
                                .watcher_pipe = -1,
                                .group = group,
                                .folder = g_build_filename("events", group, NULL),
                                .added = ARRAY_OF(ProbeDefinition)};
    return probes;
}

/* False if any probe is still in use. Avoids GLib, whose locks may be held in a forked child. */
static bool remove_all(const TemporaryProbes *probes)
{
    struct dirent **entries = NULL;
    const int count = scandirat(probes->tracefs, probes->folder, &entries, NULL, NULL);
    bool is_any_busy = false;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type == DT_DIR && entries[i]->d_name[0] != '.')
            is_any_busy |=
                !dynamic_events_remove(probes->tracefs, probes->group, entries[i]->d_name) &&
                errno == EBUSY;
        free(entries[i]);
    }
    free(entries);
    return !is_any_busy;
}

/* The kernel closes a dead process's events after some delay. */
static void remove_once_unused(const void *probes)
{
    for (useconds_t pause = FIRST_PAUSE_US; !remove_all(probes);
         pause = MIN(2 * pause, LONGEST_PAUSE_US))
        usleep(pause);
}

static bool start_watcher(TemporaryProbes *probes, GError **error)
{
    g_autoptr(GArray) kept = g_array_append_val(ARRAY_OF(int), probes->tracefs);
    probes->watcher_pipe = cleanup_process_start("probe-watcher", kept, remove_once_unused, probes);
    return probes->watcher_pipe >= 0 ||
           fail(error, ERROR_EXHAUSTED,
                "cannot start the process that removes probes (see 'ulimit -u')");
}

char *temporary_probes_add(TemporaryProbes *probes, const ProbeDefinition *definition,
                           GError **error)
{
    ProbeDefinition own = *definition;
    own.group = probes->group;
    if (probes->tracefs < 0)
        probes->tracefs = tracefs_open(error);
    const bool is_added = probes->tracefs >= 0 &&
                          dynamic_events_check(probes->tracefs, own.kind, error) &&
                          (probes->watcher_pipe >= 0 || start_watcher(probes, error)) &&
                          dynamic_events_add(probes->tracefs, &own, error);
    if (is_added)
        probe_definitions_add(probes->added, own);
    return is_added ? probe_definition_name(&own) : NULL;
}

const GArray *temporary_probes_added(const TemporaryProbes *probes)
{
    return probes->added;
}

void temporary_probes_free(TemporaryProbes *probes)
{
    if (probes->watcher_pipe >= 0)
        remove_all(probes);
    fd_close(&probes->watcher_pipe);
    fd_close(&probes->tracefs);
    g_array_unref(probes->added);
    g_free(probes->group);
    g_free(probes->folder);
    g_free(probes);
}

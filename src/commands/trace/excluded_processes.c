#include "commands/trace/excluded_processes.h"

#include "base/os/thread.h"
#include "system/process.h"

#include <unistd.h>

/* Each thread lengthens the kernel's filter. */
enum { MOST_HIDDEN_THREADS = 40 };

void excluded_processes_add_ancestors(GArray *pids, MessageFunction *warn)
{
    g_autoptr(GString) names = g_string_new(NULL);
    ThreadStatus status = {.parent = getppid()};
    while (status.parent > 1 && thread_status(status.parent, &status)) {
        g_array_append_val(pids, status.pid);
        g_string_append_printf(names, "%s%s (%d)", names->len ? ", " : "", status.comm, status.pid);
    }
    if (names->len)
        warn("note: leaving out %s, which this output goes through (or use -o)", names->str);
}

char *excluded_processes_filter(const GArray *pids)
{
    g_autofree char *own = thread_exclusion_filter();
    GString *filter = g_string_new(own);
    guint count = 0;
    FOR_EACH(pid_t, pid, pids) {
        g_autoptr(GArray) tids = process_thread_ids(*pid);
        FOR_EACH(pid_t, tid, tids)
            if (*pid != getpid() && count++ < MOST_HIDDEN_THREADS)
                g_string_append_printf(filter, "&&common_pid!=%d", *tid);
    }
    return g_string_free(filter, false);
}

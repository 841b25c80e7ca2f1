#include "record/side_band/synthesize.h"

#include "perfdata/pack.h"
#include "record/side_band/synthesize_process.h"

void present_describe(Tap *tap, Spool *spool, GByteArray *records, GByteArray *meanwhile)
{
    const Watch *watch = tap->watch;
    const Event *first = tap->specs->pdata[0];
    if (tap->kernel_code)
        kernel_code_describe(tap->kernel_code, records);
    if (watch->target.kind == TARGET_COMMAND && !watch->has_started) {
        const pid_t held = watch->workload.pid;
        pack_comm(records, first, &(CommRecord){held, held, "perf-exec"});
        return;
    }
    g_autoptr(InternTable) build_ids = running_build_ids_new();
    /* A child that was forked before the tracker started has the events, but no record of that. */
    g_autoptr(GArray) pids =
        watch->has_started ? roster_list(tap->roster) : roster_search(tap->roster);
    FOR_EACH(pid_t, pid, pids) {
        running_describe_process(*pid, first, build_ids, records);
        if (spool)
            tap_drain(tap, spool);
        else
            tap_drain_side(tap, meanwhile);
    }
}

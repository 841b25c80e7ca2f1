#include "record/side_band/synthesize.h"

#include "perfdata/pack.h"
#include "record/side_band/synthesize_process.h"

void synthesize_running(RingReader *reader, RecordQueue *queue, GByteArray *records,
                        GByteArray *meanwhile)
{
    const Measurement *measurement = reader->measurement;
    const Event *first = reader->specs->pdata[0];
    if (reader->kernel_code)
        kernel_code_describe(reader->kernel_code, records);
    if (measurement->target.kind == TARGET_COMMAND && !measurement->has_started) {
        const pid_t held = measurement->workload.pid;
        pack_comm(records, first, &(CommRecord){held, held, "perf-exec"});
        return;
    }
    g_autoptr(InternTable) build_ids = synthesize_build_ids_new();
    /* A child that was forked before the tracker started has the events, but no record of that. */
    g_autoptr(GArray) pids = measurement->has_started ? target_processes_list(reader->targets)
                                                      : target_processes_search(reader->targets);
    FOR_EACH(pid_t, pid, pids) {
        synthesize_process(*pid, first, build_ids, records);
        if (queue)
            ring_reader_drain(reader, queue);
        else
            ring_reader_drain_side(reader, meanwhile);
    }
}

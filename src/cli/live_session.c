#include "cli/live_session.h"

#include "base/file/file.h"
#include "base/os/thread.h"
#include "cli/shared_options/measuring.h"

#include <errno.h>
#include <fcntl.h>

enum { PIPE_SIZE = 1 << 20, READ_END = 0, WRITE_END = 1 };

typedef struct {
    Invocation *invocation;
    LiveSession *live;
    int records[2];
    _Atomic bool has_read_enough;
    GError *error; /* from the analysis thread */
} Run;

bool live_session_add_tracepoints(EventList *events, const char *const *wanted, GError **error)
{
    g_autofree char *names = measuring_find_tracepoints(wanted, error);
    return names && event_list_parse(events, names, error);
}

static void *read_records(void *context)
{
    Run *run = context;
    LiveSession *live = run->live;
    const FdPath path = fd_path(run->records[READ_END]);
    live->input.session.path = path.text;
    live->input.is_live = live->input.session.is_own = true;
    g_autoptr(Session) session = input_open(run->invocation, &live->input, &run->error);
    if (session && live->read(live->context, session, &run->error))
        input_finish(run->invocation, session);
    /* If the workload is itself the target, let it run to its end. */
    const MeasurementOptions *measurement = &live->record.measurement;
    run->has_read_enough = run->error || !*measurement->command || measuring_is_wide(measurement) ||
                           measurement->target.pids || measurement->target.tids ||
                           measurement->target.user;
    for (char rest[PIPE_BUF]; read(run->records[READ_END], rest, sizeof rest) > 0;)
        continue;
    return NULL;
}

static bool record_for_reader(Run *run, GError **error)
{
    pthread_t reader;
    const int cause = thread_start(&reader, read_records, run);
    if (cause)
        return fail(error, error_kind(cause), "cannot start a thread: %s", g_strerror(cause));
    const FdPath path = fd_path(run->records[WRITE_END]);
    run->live->record.path = path.text;
    Recorder recorder;
    const bool is_recorded = recorder_run(&recorder, &run->live->record, run->live->events, error);
    /* The analysis sees the end of the pipe only when every write end is closed: this one, the
     * recorder's, and the one in a workload that was forked but never started. */
    fd_close(&run->records[WRITE_END]);
    recorder_clear(&recorder);
    pthread_join(reader, NULL);
    if (is_recorded || recorder.source.measurement.failed_to_execute)
        run->invocation->status =
            measurement_status(&recorder.source.measurement) ?: run->invocation->status;
    if (is_recorded && run->error)
        g_propagate_error(error, g_steal_pointer(&run->error));
    g_clear_error(&run->error);
    return !*error;
}

bool live_session_run(Invocation *invocation, LiveSession *live, GError **error)
{
    Run run = {.invocation = invocation, .live = live};
    RecordOptions *options = &live->record;
    options->command_line = invocation->command_line;
    options->sampling.clock = CLOCK_MONOTONIC;
    options->skips_cache = true;
    options->reader_is_done = &run.has_read_enough;
    measuring_complete_sampling(&options->measurement, options->ring_size, &options->sampling);
    if (!sampling_configure(live->events->specs, &options->sampling, error))
        return false;
    if (pipe2(run.records, O_CLOEXEC) != 0)
        return fail(error, error_kind(errno), "cannot make a pipe: %s", g_strerror(errno));
    fcntl(run.records[READ_END], F_SETPIPE_SZ, PIPE_SIZE);
    invocation->terminal.avoids_pager = invocation->is_measuring = true;
    const bool is_done = record_for_reader(&run, error);
    fd_close(&run.records[READ_END]);
    fd_close(&run.records[WRITE_END]);
    return is_done;
}

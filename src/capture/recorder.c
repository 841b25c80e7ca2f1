#include "capture/recorder.h"

#include "base/error.h"
#include "base/file.h"
#include "capture/describe.h"
#include "capture/spool.h"
#include "event/parse.h"
#include "event/tracing_data.h"
#include "format/packing.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

enum {
    USUAL_RING = 512 << 10, /* what the kernel lets anyone lock */
    BUSY_RING = 16 << 20,
    MOST_FOR_ALL_RINGS = 256 << 20,
    DRAIN_INTERVAL_MS = 250,
};

static bool choose_events(Recorder *recorder, const RecordOptions *options, GError **error)
{
    if (options->ring_size && options->ring_size <= options->sampling.stacks.copy_size)
        return fail(error, "-m: a buffer of %" PRIu64 " KiB cannot hold even one copy of the stack",
                    options->ring_size >> 10);
    if (!options->event_lists->len &&
        !event_list_parse(sampling_default_event(), recorder->events, &recorder->tracefs, error))
        return false;
    FOR_EACH_POINTER(char, list, options->event_lists)
        if (!event_list_parse(list, recorder->events, &recorder->tracefs, error))
            return false;
    return sampling_configure(recorder->events, &options->sampling, error);
}

/* Stack copies and tracepoints can fill a usual ring in milliseconds. */
static size_t suitable_ring_size(const Recorder *recorder)
{
    size_t size = USUAL_RING;
    FOR_EACH_POINTER(Event, event, recorder->events)
        if (event->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_RAW))
            size = BUSY_RING;
    while (size > USUAL_RING && size * recorder->counters.cpus->len > MOST_FOR_ALL_RINGS)
        size /= 2;
    return size;
}

static bool write_preamble(Recorder *recorder, const RecordOptions *options, GError **error)
{
    const Event *first = recorder->events->pdata[0];
    bool samples_kernel = false;
    FOR_EACH_POINTER(Event, event, recorder->events)
        samples_kernel |= !(event->attr.flags & ATTR_EXCLUDE_KERNEL);

    g_autoptr(GByteArray) records = g_byte_array_new();
    if (samples_kernel)
        describe_kernel(first, records);
    pack_comm(records, first, recorder->workload.pid, "perf-exec");
    pack_marker(records, RECORD_FINISHED_INIT);
    recorder->writer =
        writer_new(recorder->destination.fd, recorder->events, options->compression_level, error);
    if (!recorder->writer)
        return false;
    describe_host(recorder->writer, options->command_line, options->sampling.clock);
    writer_set_feature(recorder->writer, FEATURE_TRACING_DATA,
                       tracing_data_collect(recorder->events, recorder->tracefs));
    return writer_add_plain(recorder->writer, bytes_in(records), error);
}

static bool write_ending(Recorder *recorder, GError **error)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    FOR_EACH_POINTER(Event, event, recorder->events) {
        u64 lost = counters_lost(&recorder->counters, event);
        if (lost)
            pack_lost_samples(records, event, lost);
    }
    return writer_add_plain(recorder->writer, bytes_in(records), error) &&
           writer_finish(recorder->writer, error);
}

static bool should_go_on(Recorder *recorder, int signals)
{
    struct signalfd_siginfo received;
    bool is_told_to_stop = false;
    while (read(signals, &received, sizeof received) == sizeof received)
        is_told_to_stop |= received.ssi_signo != SIGCHLD;
    return !workload_has_ended(&recorder->workload) && !is_told_to_stop;
}

static bool copy_until_the_end(Recorder *recorder, int signals, GError **error)
{
    const GArray *rings = recorder->counters.rings;
    g_autofree struct pollfd *waits = g_new(struct pollfd, rings->len + 1);
    for (guint i = 0; i <= rings->len; i++)
        waits[i] = (struct pollfd){
            .fd = i < rings->len ? g_array_index(rings, Ring, i).fd : signals, .events = POLLIN};

    Spool *spool = spool_open(recorder->writer);
    while (should_go_on(recorder, signals) && spool_drain(spool, rings)) {
        poll(waits, rings->len + 1, DRAIN_INTERVAL_MS);
        for (guint i = 0; i < rings->len; i++)
            waits[i].fd = waits[i].revents & POLLHUP ? -1 : waits[i].fd;
    }
    counters_disable(&recorder->counters);
    spool_drain(spool, rings);
    return spool_close(spool, error);
}

static bool blame_file(const Recorder *recorder, GError **error)
{
    g_prefix_error(error, "cannot write %s: ", recorder->destination.path);
    return false;
}

static bool record(Recorder *recorder, const RecordOptions *options, int signals, GError **error)
{
    Counters *counters = &recorder->counters;
    if (!counters_open(counters, recorder->events, recorder->workload.pid, error) ||
        !counters_map_rings(counters, options->ring_size ?: suitable_ring_size(recorder),
                            !options->ring_size, error) ||
        !destination_open(&recorder->destination, options->path, error))
        return false;
    if (!write_preamble(recorder, options, error))
        return blame_file(recorder, error);
    recorder->has_started = workload_start(&recorder->workload, error);
    recorder->failed_to_execute = !recorder->has_started;
    if (!recorder->has_started || !destination_commit(&recorder->destination, error))
        return false;
    return (copy_until_the_end(recorder, signals, error) && write_ending(recorder, error)) ||
           blame_file(recorder, error);
}

bool recorder_run(Recorder *recorder, const RecordOptions *options, GError **error)
{
    *recorder = (Recorder){.events = POINTERS_FREED_BY(event_free),
                           .tracefs = -1,
                           .workload.channel = -1,
                           .destination.fd = -1};
    if (!choose_events(recorder, options, error) ||
        !workload_prepare(&recorder->workload, options->workload, error))
        return false;

    /* After the fork, so that the workload has the signals that it would have had without us. */
    sigset_t heeded, before;
    sigemptyset(&heeded);
    sigaddset(&heeded, SIGCHLD);
    sigaddset(&heeded, SIGINT);
    sigaddset(&heeded, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &heeded, &before);
    signal(SIGXFSZ, SIG_IGN);
    auto_fd signals = signalfd(-1, &heeded, SFD_CLOEXEC | SFD_NONBLOCK);
    bool is_recorded = signals >= 0 ? record(recorder, options, signals, error)
                                    : fail(error, "cannot wait for signals: %s", g_strerror(errno));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    counters_clear(&recorder->counters);
    return is_recorded;
}

void recorder_clear(Recorder *recorder)
{
    /* As perf does, whatever the signal was: a shell's background jobs ignore SIGINT. */
    workload_finish(&recorder->workload, recorder->has_started ? SIGTERM : 0);
    g_clear_pointer(&recorder->writer, writer_free);
    destination_clear(&recorder->destination);
    g_ptr_array_unref(recorder->events);
    fd_close(&recorder->tracefs);
}

/* Opening a stream, from event names or from a perf_event_attr. */
#include "base/file/file.h"
#include "events/names.h"
#include "kernel/open_error.h"
#include "libperch/failure.h"
#include "libperch/stream.h"
#include "record/attrs/sampling.h"
#include "system/tracefs.h"

#include <errno.h>

#define ALWAYS_SAMPLED (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

#define NOT_IN_STREAMS                                                   \
    (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_READ | PERF_SAMPLE_STACK_USER | \
     PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_AUX)

static perch_stream *start_or_close(perch_stream *stream, bool is_open, GError **cause,
                                    char **error)
{
    if (is_open && stream_start(stream, cause))
        return stream;
    perch_stream_close(stream);
    return failure_to_caller(*cause, error);
}

static bool check_supported(const perch_stream *stream, GError **error)
{
    FOR_EACH_POINTER(EventSpec, spec, stream->events.specs)
        if (spec->event.is_traced || spec->event.attr.flags & ATTR_WRITE_BACKWARD ||
            spec->event.attr.sample_type & NOT_IN_STREAMS)
            return fail(error, ERROR_UNSUPPORTED,
                        "%s: a stream has no stacks, registers, counter values, hardware traces or "
                        "overwritten buffers (use perch record)",
                        spec->event.name);
    return true;
}

perch_stream *perch_stream_open(const char *events, int pid, char **error)
{
    GError *cause = NULL;
    g_autofree char *pids = pid == -1 ? NULL : g_strdup_printf("%d", pid ?: getpid());
    perch_stream *stream = stream_new();
    const bool is_open =
        event_list_parse(&stream->events, events, &cause) &&
        sampling_configure(
            stream->events.specs,
            &(SamplingOptions){.fields = ALWAYS_SAMPLED | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR,
                               .clock = CLOCK_MONOTONIC},
            &cause) &&
        check_supported(stream, &cause) &&
        polled_source_open(
            &stream->source,
            &(OpenRequest){.specs = stream->events.specs, .on_each_cpu = true, .is_embedded = true},
            &(TargetOptions){.pids = pids}, &cause);
    return start_or_close(stream, is_open, &cause, error);
}

static i64 id_of(int tracefs, const char *tracepoint)
{
    g_autoptr(GBytes) id = tracefs_read_event_file(tracefs, tracepoint, "id");
    return id ? g_ascii_strtoll(g_bytes_get_data(id, NULL), NULL, 10) : -1;
}

int64_t perch_tracepoint_id(const char *name, char **error)
{
    GError *cause = NULL;
    auto_fd tracefs = tracefs_open(&cause);
    const i64 id = tracefs < 0 ? -1 : id_of(tracefs, name);
    if (id < 0 && !cause)
        error_set(&cause, ERROR_NOT_FOUND,
                  "there is no tracepoint '%s' (see 'perch list tracepoint')", name);
    if (cause)
        failure_to_caller(cause, error);
    return id;
}

/* NULL if tracefs does not say. The event's records then have no fields. */
static const char *tracepoint_with_id(EventSources *sources, u64 id)
{
    const int tracefs = event_sources_tracefs(sources, NULL);
    g_autoptr(GPtrArray) names =
        tracefs < 0 ? g_ptr_array_new() : tracefs_find_events(tracefs, "*", "*");
    FOR_EACH_POINTER(char, name, names)
        if (id_of(tracefs, name) == (i64)id)
            return g_intern_string(name);
    return NULL;
}

static EventSpec *add_spec(EventList *events, const struct perf_event_attr *given)
{
    Attr attr =
        attr_decode(cursor_over(bytes_of(given, given->size ?: PERF_ATTR_SIZE_VER0), false));
    attr.flags |= ATTR_DISABLED | ATTR_SAMPLE_ID_ALL;
    attr.sample_type |= ALWAYS_SAMPLED;
    EventSpec *spec = event_spec_new(&attr);
    if (attr.type == PERF_TYPE_TRACEPOINT)
        spec->tracepoint = tracepoint_with_id(&events->sources, attr.config);
    spec->event.name = spec->tracepoint ? g_strdup(spec->tracepoint) : event_name_from_attr(&attr);
    spec->typed = g_intern_string(spec->event.name);
    g_ptr_array_add(events->specs, spec);
    return spec;
}

/* A thread that has exited since the caller listed it is skipped. */
static bool open_at(Counters *counters, EventSpec *spec, EventSite site, bool starts,
                    GError **error)
{
    if (spec->event.attr.flags & ATTR_INHERIT && site.cpu < 0)
        return fail(error, ERROR_INVALID, "an event with 'inherit' needs a list of CPUs");
    const EventDescriptor descriptor = {
        .fd = event_open(&spec->event.attr, site, -1), .spec = spec, .site = site, .leads = starts};
    if (descriptor.fd < 0)
        return errno == ESRCH || open_error_explain(spec, site, errno, error);
    g_array_append_val(counters->descriptors, descriptor);
    return true;
}

perch_stream *perch_stream_open_attr(const struct perf_event_attr *attr, const int *tids,
                                     size_t tid_count, const int *cpus, size_t cpu_count,
                                     char **error)
{
    GError *cause = NULL;
    perch_stream *stream = stream_new();
    EventSpec *spec = add_spec(&stream->events, attr);
    stream->source.counters =
        (Counters){.descriptors = ARRAY_OF(EventDescriptor), .is_embedded = true};
    bool is_open =
        check_supported(stream, &cause) &&
        (!attr->disabled || attr->enable_on_exec ||
         fail(&cause, ERROR_INVALID,
              "nothing would start this event (clear 'disabled', or set 'enable_on_exec')"));
    for (size_t i = 0; is_open && i < tid_count * cpu_count; i++)
        is_open = open_at(&stream->source.counters, spec,
                          (EventSite){.tid = tids[i / cpu_count], .cpu = cpus[i % cpu_count]},
                          !attr->disabled, &cause);
    is_open = is_open && (stream->source.counters.descriptors->len ||
                          fail(&cause, ERROR_NOT_FOUND, "none of those threads is running"));
    return start_or_close(stream, is_open, &cause, error);
}

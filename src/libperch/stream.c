#include "libperch/stream.h"

#include "base/file/file.h"
#include "events/tracepoint/tracing_data.h"

#include <errno.h>
#include <sys/epoll.h>

enum { RING_SIZE = 512 << 10, LEAST_RING_SIZE = 16 << 10, EVENTS_PER_WAIT = 16 };

perch_stream *stream_new(void)
{
    perch_stream *stream = g_new(perch_stream, 1);
    *stream = (perch_stream){.poller = -1, .current.fields = ARRAY_OF(perch_field)};
    event_list_init(&stream->events);
    return stream;
}

bool stream_start(perch_stream *stream, GError **error)
{
    RingSizes sizes = {
        .samples = RING_SIZE, .least_samples = LEAST_RING_SIZE, .samples_are_urgent = true};
    if (!polled_source_map(&stream->source, stream->events.specs, &sizes, error))
        return false;
    bool is_polled = (stream->poller = epoll_create1(EPOLL_CLOEXEC)) >= 0;
    FOR_EACH(EventDescriptor, each, stream->source.counters.descriptors)
        is_polled = is_polled && epoll_ctl(stream->poller, EPOLL_CTL_ADD, each->fd,
                                           &(struct epoll_event){.events = EPOLLIN,
                                                                 .data = {.fd = each->fd}}) == 0;
    stream->live = stream->source.counters.descriptors->len;
    if (!is_polled)
        return fail(error, error_kind(errno), "cannot watch the events' buffers: %s",
                    g_strerror(errno));
    stream->tracing_data =
        tracing_data_collect(stream->events.specs, stream->events.sources.tracefs);
    if (stream->tracing_data)
        stream->formats = trace_formats_new(bytes_view(stream->tracing_data), NULL, NULL);
    counters_resume(&stream->source.counters);
    return true;
}

/* False if the time has run out, or a signal came. */
static bool wait_for_more(perch_stream *stream, int timeout)
{
    struct epoll_event ready[EVENTS_PER_WAIT];
    const int count = epoll_wait(stream->poller, ready, EVENTS_PER_WAIT, timeout);
    for (int i = 0; i < count; i++)
        if (ready[i].events & EPOLLHUP)
            stream->live -= epoll_ctl(stream->poller, EPOLL_CTL_DEL, ready[i].data.fd, NULL) == 0;
    return count > 0;
}

const perch_record *perch_stream_next(perch_stream *stream, int timeout)
{
    const i64 deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_MILLISECOND;
    const PolledRecord *next;
    while (!(next = polled_source_next(&stream->source))) {
        const i64 left = (deadline - g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND - 1) /
                         G_TIME_SPAN_MILLISECOND;
        if (!stream->live || !wait_for_more(stream, timeout < 0 ? -1 : (int)MAX(left, 0)))
            return NULL;
    }
    const EventSpec *spec = stream->events.specs->pdata[next->event->index];
    const Event *event = &spec->event;
    if (next->record.type == PERF_RECORD_SAMPLE)
        sample_decode(&next->record, event, &stream->sample);
    else
        sample_decode_trailer(&next->record, event, &stream->sample);
    return current_record_set(
        &stream->current, &next->record, &stream->sample, &event->attr, event->name,
        spec->tracepoint ? trace_formats_find(stream->formats, event->attr.config) : NULL);
}

bool perch_stream_has_ended(const perch_stream *stream)
{
    return !stream->live && !stream->source.records->len;
}

int perch_stream_descriptor(const perch_stream *stream)
{
    return stream->poller;
}

void perch_stream_close(perch_stream *stream)
{
    if (!stream)
        return;
    fd_close(&stream->poller);
    polled_source_clear(&stream->source);
    g_clear_pointer(&stream->formats, trace_formats_free);
    g_clear_pointer(&stream->tracing_data, g_bytes_unref);
    event_list_clear(&stream->events);
    g_array_unref(stream->current.fields);
    g_free(stream);
}

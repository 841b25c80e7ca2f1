#include "libperch/stream.h"

#include "base/file/file.h"
#include "events/tracepoint/tracing_data.h"
#include "kernel/ring_set.h"

#include <errno.h>
#include <sys/epoll.h>

enum { RING_SIZE = 512 << 10, LEAST_RING_SIZE = 16 << 10, EVENTS_PER_WAIT = 16 };

typedef struct {
    Record record;
    const EventSpec *spec;
    u64 time;
} Arrival;

perch_stream *stream_new(void)
{
    perch_stream *stream = g_new(perch_stream, 1);
    *stream = (perch_stream){.poller = -1,
                             .specs_by_id = intern_table_new(sizeof(EventSpec *)),
                             .drained = g_byte_array_new(),
                             .arrivals = ARRAY_OF(Arrival),
                             .hand.fields = ARRAY_OF(perch_field)};
    event_list_init(&stream->events);
    return stream;
}

bool stream_start(perch_stream *stream, GError **error)
{
    RingSizes sizes = {RING_SIZE, .least_samples = LEAST_RING_SIZE, .samples_are_urgent = true};
    if (!(stream->rings = rings_open(&stream->counters, &sizes, error)))
        return false;
    bool is_watched = (stream->poller = epoll_create1(EPOLL_CLOEXEC)) >= 0;
    FOR_EACH(Descriptor, each, stream->counters.descriptors)
        is_watched = is_watched && epoll_ctl(stream->poller, EPOLL_CTL_ADD, each->fd,
                                             &(struct epoll_event){EPOLLIN, {.fd = each->fd}}) == 0;
    stream->live = stream->counters.descriptors->len;
    if (!is_watched)
        return fail(error, error_kind(errno), "cannot watch the events' buffers: %s",
                    g_strerror(errno));
    FOR_EACH_POINTER(EventSpec, spec, stream->events.specs)
        FOR_EACH(u64, id, spec->event.ids)
            *(EventSpec **)intern(stream->specs_by_id, id, sizeof *id) = spec;
    stream->tracing_data =
        tracing_data_collect(stream->events.specs, stream->events.sources.tracefs);
    if (stream->tracing_data)
        stream->formats = trace_formats_new(bytes_view(stream->tracing_data), NULL, NULL);
    counters_resume(&stream->counters);
    return true;
}

/* Where there are several events, a sample starts with its id, and any other record ends in it. */
static const EventSpec *spec_of(const perch_stream *stream, const Record *record)
{
    const u64 id =
        load_u64(record->bytes + (record->type == PERF_RECORD_SAMPLE ? RECORD_HEADER_SIZE
                                                                     : record->size - sizeof id),
                 false);
    EventSpec **spec =
        stream->events.specs->len > 1 ? intern_find(stream->specs_by_id, &id, sizeof id) : NULL;
    return spec ? *spec : stream->events.specs->pdata[0];
}

static int compare_arrivals(const void *a, const void *b)
{
    return COMPARE(((const Arrival *)a)->time, ((const Arrival *)b)->time);
}

static bool drain(perch_stream *stream)
{
    rings_drain(stream->rings, RING_SAMPLES, g_byte_array_set_size(stream->drained, 0));
    g_array_set_size(stream->arrivals, stream->taken = 0);
    Cursor records = cursor_over(bytes_in(stream->drained), false);
    for (Record record; record_next(&records, &record);) {
        const EventSpec *spec = spec_of(stream, &record);
        g_array_append_vals(stream->arrivals,
                            &(Arrival){record, spec, record_time(&record, &spec->event)}, 1);
    }
    array_sort_if_needed(stream->arrivals, compare_arrivals);
    return stream->arrivals->len;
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
    while (stream->taken == stream->arrivals->len && !drain(stream)) {
        const i64 left = (deadline - g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND - 1) /
                         G_TIME_SPAN_MILLISECOND;
        if (!stream->live || !wait_for_more(stream, timeout < 0 ? -1 : (int)MAX(left, 0)))
            return NULL;
    }
    const Arrival *next = &g_array_index(stream->arrivals, Arrival, stream->taken++);
    const Event *event = &next->spec->event;
    if (next->record.type == PERF_RECORD_SAMPLE)
        sample_decode(&next->record, event, &stream->sample);
    else
        sample_decode_trailer(&next->record, event, &stream->sample);
    return record_hand_out(
        &stream->hand, &next->record, &stream->sample, event->name,
        next->spec->tracepoint ? trace_formats_find(stream->formats, event->attr.config) : NULL);
}

bool perch_stream_has_ended(const perch_stream *stream)
{
    return !stream->live && !stream->arrivals->len;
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
    counters_clear(&stream->counters);
    g_clear_pointer(&stream->rings, g_array_unref);
    g_clear_pointer(&stream->formats, trace_formats_free);
    g_clear_pointer(&stream->tracing_data, g_bytes_unref);
    event_list_clear(&stream->events);
    intern_table_free(stream->specs_by_id);
    g_byte_array_unref(stream->drained);
    g_array_unref(stream->arrivals);
    g_array_unref(stream->hand.fields);
    g_free(stream);
}

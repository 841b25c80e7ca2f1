#include "record/feed.h"

#include "base/os/thread.h"
#include "kernel/priority.h"
#include "record/aux_trace.h"
#include "record/side_band/synthesize.h"

#define ROUND_INTERVAL (50 * NS_PER_MS)

static void *drain(void *argument)
{
    Feed *feed = argument;
    Measurement *measurement = &feed->measurement;
    priority_ask_for_prompt_wakeups();
    while (!feed->is_to_stop &&
           measurement_wait(measurement,
                            measurement_clock(measurement) +
                                MIN(ring_reader_interval(&feed->reader), ROUND_INTERVAL),
                            feed->reader.rings))
        ring_reader_drain(&feed->reader, feed->queue);
    measurement_end(measurement, MEASUREMENT_ENOUGH);
    ring_reader_drain_all(&feed->reader, feed->queue);
    feed->state = measurement->state;
    return NULL;
}

bool feed_open(Feed *feed, const FeedOptions *options, GPtrArray *specs, GError **error)
{
    *feed = (Feed){
        .queue = record_queue_new(), .present = g_byte_array_new(), .taken = g_byte_array_new()};
    const Event *traced = aux_trace_event(specs);
    if (traced)
        return fail(error, ERROR_INVALID, "%s cannot be shown live (use perch record)",
                    traced->name);
    if (!measurement_open(&feed->measurement, &options->measurement, error) ||
        !ring_reader_open(&feed->reader, &feed->measurement, specs,
                          (RingReaderOptions){&options->sampling, options->ring_size}, error))
        return false;
    FOR_EACH_POINTER(Event, event, feed->reader.header.events) {
        const Event *chosen = specs->pdata[event->index];
        event->name = g_strdup(chosen->name);
        event->group_name = g_strdup(chosen->group_name);
        event->leader = chosen->leader;
    }
    synthesize_running(&feed->reader, feed->queue, feed->present, NULL);
    if (!measurement_start(&feed->measurement, error))
        return false;
    const int cause = thread_start(&feed->thread, drain, feed);
    feed->has_thread = cause == 0;
    return feed->has_thread ||
           fail(error, error_kind(cause), "cannot start a thread: %s", g_strerror(cause));
}

Bytes feed_take(Feed *feed, MeasurementState *state)
{
    /* Once the thread is done, nobody else listens for Ctrl-C. */
    if (feed->state != MEASUREMENT_GOING && signals_take(&feed->measurement.signals).to_stop)
        feed->state = MEASUREMENT_INTERRUPTED;
    *state = feed->state;
    g_byte_array_set_size(feed->taken, 0);
    record_queue_take(feed->queue, &feed->taken);
    return bytes_in(feed->taken);
}

void feed_close(Feed *feed)
{
    feed->is_to_stop = true;
    for (MeasurementState state = MEASUREMENT_GOING; feed->has_thread && state == MEASUREMENT_GOING;
         g_usleep(1000))
        feed_take(feed, &state);
    if (feed->has_thread)
        pthread_join(feed->thread, NULL);
    record_queue_close(feed->queue, NULL);
    ring_reader_close(&feed->reader);
    measurement_close(&feed->measurement);
    g_byte_array_unref(feed->present);
    g_byte_array_unref(feed->taken);
}

#include "record/feed.h"

#include "base/os/thread.h"
#include "kernel/priority.h"
#include "record/aux_trace.h"
#include "record/side_band/synthesize.h"

#define ROUND_INTERVAL (50 * NS_PER_MS)

static void *drain(void *argument)
{
    Feed *feed = argument;
    Watch *watch = &feed->watch;
    priority_ask_for_prompt_wakeups();
    while (!feed->is_to_stop &&
           watch_wait(watch, watch_clock(watch) + MIN(tap_interval(&feed->tap), ROUND_INTERVAL),
                      feed->tap.rings))
        tap_drain(&feed->tap, feed->spool);
    watch_end(watch, WATCH_ENOUGH);
    tap_drain_all(&feed->tap, feed->spool);
    feed->state = watch->state;
    return NULL;
}

bool feed_open(Feed *feed, const FeedOptions *options, GPtrArray *specs, GError **error)
{
    *feed =
        (Feed){.spool = spool_new(), .present = g_byte_array_new(), .taken = g_byte_array_new()};
    const Event *traced = aux_trace_event(specs);
    if (traced)
        return fail(error, "%s cannot be shown live (use perch record)", traced->name);
    if (!watch_open(&feed->watch, &options->watch, error) ||
        !tap_open(&feed->tap, &feed->watch, specs,
                  (TapOptions){&options->sampling, options->ring_size}, error))
        return false;
    FOR_EACH_POINTER(Event, event, feed->tap.header.events) {
        const Event *chosen = specs->pdata[event->index];
        event->name = g_strdup(chosen->name);
        event->group_name = g_strdup(chosen->group_name);
        event->leader = chosen->leader;
    }
    present_describe(&feed->tap, feed->spool, feed->present, NULL);
    if (!watch_start(&feed->watch, error))
        return false;
    const int cause = thread_start(&feed->thread, drain, feed);
    feed->has_thread = cause == 0;
    return feed->has_thread || fail(error, "cannot start a thread: %s", g_strerror(cause));
}

Bytes feed_take(Feed *feed, WatchState *state)
{
    /* Once the thread is done, nobody else listens for Ctrl-C. */
    if (feed->state != WATCH_GOING && signals_take(&feed->watch.signals).to_stop)
        feed->state = WATCH_INTERRUPTED;
    *state = feed->state;
    g_byte_array_set_size(feed->taken, 0);
    spool_take(feed->spool, &feed->taken);
    return bytes_in(feed->taken);
}

void feed_close(Feed *feed)
{
    feed->is_to_stop = true;
    for (WatchState state = WATCH_GOING; feed->has_thread && state == WATCH_GOING; g_usleep(1000))
        feed_take(feed, &state);
    if (feed->has_thread)
        pthread_join(feed->thread, NULL);
    spool_close(feed->spool, NULL);
    tap_close(&feed->tap);
    watch_close(&feed->watch);
    g_byte_array_unref(feed->present);
    g_byte_array_unref(feed->taken);
}

#include "kernel/target/measurement.h"

#include "kernel/clock.h"
#include "kernel/ring.h"

#include <poll.h>

/* Nothing tells us when a thread that is not our child exits, so we look. */
#define LOOK_INTERVAL (20 * NS_PER_MS)
#define LONGEST_SLEEP (3600 * NS_PER_SECOND)

bool watch_open(Watch *watch, const WatchOptions *options, GError **error)
{
    *watch = (Watch){options, .signals.fd = -1, .control = {-1, -1}, .workload.channel = -1};
    return (!options->control || control_open(&watch->control, options->control, error)) &&
           target_init(&watch->target, &options->target, *options->command, error) &&
           signals_hold(&watch->signals, error);
}

void watch_close(Watch *watch)
{
    if (!watch->options)
        return;
    watch_detach(watch);
    signals_release(&watch->signals);
    control_close(&watch->control);
    target_clear(&watch->target);
}

bool watch_attach(Watch *watch, OpenRequest request, GError **error)
{
    const WatchOptions *options = watch->options;
    watch->has_started = false;
    request.starts_on_exec = !options->delay.starts_off;
    return (!*options->command ||
            workload_prepare(&watch->workload, options->command, &watch->signals.blocked_before,
                             options->spares_stdout, error)) &&
           counters_open(&watch->counters, &request, &watch->target, watch->workload.pid,
                         options->tell, error);
}

static u64 now(const Watch *watch)
{
    return watch->ended_at ?: clock_now(CLOCK_MONOTONIC);
}

u64 watch_clock(const Watch *watch)
{
    return now(watch) - watch->started_at;
}

u64 watch_time_on(const Watch *watch, u64 clock)
{
    return watch->time_on + (watch->on_since ? watch->started_at + clock - watch->on_since : 0);
}

static void note_turn(Watch *watch, bool on)
{
    watch->turned_at = now(watch);
    watch->time_on = watch_time_on(watch, watch->turned_at - watch->started_at);
    watch->on_since = on ? watch->turned_at : 0;
}

static bool turn(Watch *watch, const char *name, bool on)
{
    if (on)
        note_turn(watch, true);
    const bool is_known = counters_switch(&watch->counters, name, on);
    note_turn(watch, name ? counters_any_on(&watch->counters) : on);
    return is_known;
}

/* It was listed while it was still a copy of perch. */
static void name_command(const Watch *watch)
{
    g_autofree char *name = g_path_get_basename(*watch->options->command ?: "");
    FOR_EACH(ThreadStatus, thread, watch->target.threads)
        if (thread->tid == watch->workload.pid)
            g_strlcpy(thread->comm, name, RECORDED_COMM_SIZE);
}

bool watch_start(Watch *watch, GError **error)
{
    const bool is_on = !watch->options->delay.starts_off;
    name_command(watch);
    watch->state = WATCH_GOING;
    watch->next_turn = 0;
    watch->time_on = watch->ended_at = 0;
    watch->started_at = watch->turned_at = now(watch);
    watch->on_since = is_on ? watch->started_at : 0;
    if (is_on)
        counters_start(&watch->counters);
    watch->has_started = !watch->workload.pid || workload_start(&watch->workload, error);
    watch->failed_to_execute = !watch->has_started;
    return watch->has_started;
}

void watch_end(Watch *watch, WatchState reason)
{
    if (watch->state != WATCH_GOING)
        return;
    counters_stop(&watch->counters);
    watch->ended_at = now(watch);
    watch->state = reason;
}

static void obey(Watch *watch, char *order)
{
    Teller *tell = watch->options->tell;
    const char *verb = strsep(&order, " "), *name = order ? g_strstrip(order) : NULL;
    if (str_equal(verb, "enable") || str_equal(verb, "disable")) {
        if (!turn(watch, name, str_equal(verb, "enable")) && name)
            tell("warning: --control: there is no event '%s'", name);
    } else if (str_equal(verb, "stop")) {
        watch_end(watch, WATCH_ENOUGH);
    } else if (str_equal(verb, "snapshot")) {
        watch->wants_snapshot = watch->options->takes_snapshots;
        if (!watch->wants_snapshot)
            tell("warning: --control: a snapshot needs record --switch-output");
    } else if (!str_equal(verb, "ping")) {
        tell("warning: --control: unknown order '%s' (the orders are enable, disable, snapshot, "
             "stop and ping)",
             verb);
    }
    control_acknowledge(&watch->control);
}

static void take_orders(Watch *watch)
{
    g_auto(GStrv) orders = control_read(&watch->control);
    for (char **order = orders; *order; order++)
        if (*g_strstrip(*order))
            obey(watch, *order);
}

/* Makes the turns that are due, and returns the time of the next. */
static u64 follow_delay(Watch *watch)
{
    const Delay *delay = &watch->options->delay;
    for (; watch->next_turn < delay->turn_count; watch->next_turn++) {
        if (delay->turns[watch->next_turn] > watch_clock(watch))
            return delay->turns[watch->next_turn];
        turn(watch, NULL, watch->next_turn % 2 == 0);
    }
    return NO_DEADLINE;
}

/* True if there are orders to read. */
static bool sleep_until(const Watch *watch, u64 deadline, const GArray *rings)
{
    enum { SIGNALS, ORDERS, FIRST_RING };
    const guint ring_count = rings ? rings->len : 0;
    g_autofree struct pollfd *waits = g_new(struct pollfd, FIRST_RING + ring_count);
    waits[SIGNALS] = (struct pollfd){watch->signals.fd, POLLIN};
    waits[ORDERS] = (struct pollfd){watch->control.orders, POLLIN};
    for (guint i = 0; i < ring_count; i++) {
        const Ring *ring = &g_array_index(rings, Ring, i);
        waits[FIRST_RING + i] =
            (struct pollfd){ring->is_silent || ring->is_resting ? -1 : ring->fd, POLLIN};
    }
    const u64 time = watch_clock(watch), ns = MIN(time_between(time, deadline), LONGEST_SLEEP);
    ppoll(waits, FIRST_RING + ring_count,
          &(struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)}, NULL);
    for (guint i = 0; i < ring_count; i++)
        g_array_index(rings, Ring, i).is_silent |= waits[FIRST_RING + i].revents & POLLHUP;
    return waits[ORDERS].revents;
}

bool watch_wait(Watch *watch, u64 deadline, const GArray *rings)
{
    if (watch->state != WATCH_GOING)
        return false;
    const u64 next_turn = follow_delay(watch);
    const u64 next_look =
        watch->target.kind == TARGET_LISTED ? watch_clock(watch) + LOOK_INTERVAL : NO_DEADLINE;
    if (sleep_until(watch, MIN(deadline, MIN(next_turn, next_look)), rings))
        take_orders(watch);
    follow_delay(watch);
    const SignalNews news = signals_take(&watch->signals);
    const bool is_patient = news.is_from_terminal && watch->options->outlasts_interrupt &&
                            watch->workload.pid && !watch->was_interrupted;
    watch->wants_snapshot |= news.to_snapshot && watch->options->takes_snapshot_signal;
    watch->was_interrupted |= news.to_stop;
    if (news.to_stop && !is_patient)
        watch_end(watch, WATCH_INTERRUPTED);
    if (*watch->options->command && workload_has_ended(&watch->workload))
        watch_end(watch, WATCH_OVER);
    if (target_has_exited(&watch->target))
        watch_end(watch, WATCH_ENOUGH);
    return watch->state == WATCH_GOING;
}

void watch_end_command(Watch *watch)
{
    Workload *workload = &watch->workload;
    if (!watch->has_started || workload_has_ended(workload))
        return;
    /* timeout(1) sends its signal twice, and the second is no sign of impatience. */
    watch->was_interrupted |= signals_take(&watch->signals).to_stop;
    /* As perf does, whatever the signal was: a shell's background jobs ignore SIGINT. */
    kill(workload->pid, SIGTERM);
    while (watch->signals.fd >= 0 && !workload_has_ended(workload)) {
        poll(&(struct pollfd){watch->signals.fd, POLLIN}, 1, -1);
        if (signals_take(&watch->signals).to_stop && !workload_has_ended(workload)) {
            watch->was_interrupted = true;
            workload_abandon(workload);
        }
    }
}

void watch_detach(Watch *watch)
{
    counters_clear(&watch->counters);
    watch_end_command(watch);
    workload_finish(&watch->workload);
}

int watch_status(const Watch *watch)
{
    return watch->state == WATCH_ENOUGH ? 0 : watch->workload.status;
}

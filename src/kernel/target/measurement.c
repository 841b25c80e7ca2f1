#include "kernel/target/measurement.h"

#include "kernel/clock.h"
#include "kernel/ring.h"

#include <poll.h>

/* There is no notification when a thread that is not perch's child exits, so poll /proc. */
#define EXIT_POLL_INTERVAL (20 * NS_PER_MS)
#define LONGEST_SLEEP (3600 * NS_PER_SECOND)

bool measurement_open(Measurement *measurement, const MeasurementOptions *options, GError **error)
{
    *measurement = (Measurement){.options = options,
                                 .signals.fd = -1,
                                 .control = {.commands = -1, .acks = -1},
                                 .workload.channel = -1,
                                 .wake_up = -1};
    return (!options->control || control_open(&measurement->control, options->control, error)) &&
           target_init(&measurement->target, &options->target, *options->command, error) &&
           signals_hold(&measurement->signals, error);
}

void measurement_close(Measurement *measurement)
{
    if (!measurement->options)
        return;
    measurement_detach(measurement);
    signals_release(&measurement->signals);
    control_close(&measurement->control);
    target_clear(&measurement->target);
}

bool measurement_attach(Measurement *measurement, OpenRequest request, GError **error)
{
    const MeasurementOptions *options = measurement->options;
    measurement->has_started = false;
    measurement->specs = request.specs;
    request.starts_on_exec = !options->delay.starts_off;
    return (!*options->command || workload_prepare(&measurement->workload, options->command,
                                                   &measurement->signals.blocked_before,
                                                   options->redirects_stdout, error)) &&
           counters_open(&measurement->counters, &request, &measurement->target,
                         measurement->workload.pid, options->warn, error);
}

static u64 now(const Measurement *measurement)
{
    return measurement->ended_at ?: clock_now(CLOCK_MONOTONIC);
}

u64 measurement_clock(const Measurement *measurement)
{
    return now(measurement) - measurement->started_at;
}

u64 measurement_time_on(const Measurement *measurement, u64 clock)
{
    return measurement->time_on +
           (measurement->on_since ? measurement->started_at + clock - measurement->on_since : 0);
}

static void account_toggle(Measurement *measurement, bool on)
{
    measurement->toggled_at = now(measurement);
    measurement->time_on =
        measurement_time_on(measurement, measurement->toggled_at - measurement->started_at);
    measurement->on_since = on ? measurement->toggled_at : 0;
}

static bool toggle(Measurement *measurement, const char *name, bool on)
{
    if (on)
        account_toggle(measurement, true);
    const bool is_known = counters_switch(&measurement->counters, name, on);
    account_toggle(measurement, name ? counters_any_on(&measurement->counters) : on);
    return is_known;
}

/* The workload was listed before its exec, when it still had perch's name. */
static void name_command(const Measurement *measurement)
{
    g_autofree char *name = g_path_get_basename(*measurement->options->command ?: "");
    FOR_EACH(ThreadStatus, thread, measurement->target.threads)
        if (thread->tid == measurement->workload.pid)
            g_strlcpy(thread->comm, name, RECORDED_COMM_SIZE);
}

bool measurement_start(Measurement *measurement, GError **error)
{
    const bool is_on = !measurement->options->delay.starts_off;
    name_command(measurement);
    measurement->state = MEASUREMENT_RUNNING;
    measurement->next_toggle = 0;
    measurement->time_on = measurement->ended_at = 0;
    measurement->started_at = measurement->toggled_at = now(measurement);
    measurement->on_since = is_on ? measurement->started_at : 0;
    if (is_on)
        counters_start(&measurement->counters);
    measurement->has_started =
        !measurement->workload.pid || workload_start(&measurement->workload, error);
    measurement->failed_to_execute = !measurement->has_started;
    return measurement->has_started;
}

void measurement_end(Measurement *measurement, MeasurementState reason)
{
    if (measurement->state != MEASUREMENT_RUNNING)
        return;
    counters_stop(&measurement->counters);
    measurement->ended_at = now(measurement);
    measurement->state = reason;
}

static void execute_control(void *context, char *line)
{
    Measurement *measurement = context;
    MessageFunction *warn = measurement->options->warn;
    const char *verb = strsep(&line, " "), *name = line ? g_strstrip(line) : NULL;
    if (str_equal(verb, "enable") || str_equal(verb, "disable")) {
        if (!toggle(measurement, name, str_equal(verb, "enable")) && name)
            warn("warning: --control: there is no event '%s'", name);
    } else if (str_equal(verb, "stop")) {
        measurement_end(measurement, MEASUREMENT_STOPPED);
    } else if (str_equal(verb, "snapshot")) {
        measurement->wants_snapshot = measurement->options->takes_snapshots;
        if (!measurement->wants_snapshot)
            warn("warning: --control: a snapshot needs record --switch-output or --snapshot");
    } else if (str_equal(verb, "evlist")) {
        if (!measurement->options->list_events(measurement->specs, name))
            warn("warning: --control: evlist takes -v, -g or -F, and not '%s'", name);
    } else if (!str_equal(verb, "ping")) {
        warn(
            "warning: --control: unknown command '%s' (the commands are enable, disable, snapshot, "
            "evlist, stop and ping)",
            verb);
    }
}

/* Applies the toggles of -D that are due, and returns the time of the next. */
static u64 apply_delay(Measurement *measurement)
{
    const Delay *delay = &measurement->options->delay;
    for (; measurement->next_toggle < delay->toggle_count; measurement->next_toggle++) {
        if (delay->toggles[measurement->next_toggle] > measurement_clock(measurement))
            return delay->toggles[measurement->next_toggle];
        toggle(measurement, NULL, measurement->next_toggle % 2 == 0);
    }
    return NO_DEADLINE;
}

/* True if --control has commands to read. */
static bool sleep_until(const Measurement *measurement, u64 deadline, const GArray *rings)
{
    enum { SIGNALS, CONTROL, WAKE_UP, FIRST_RING };
    const guint ring_count = rings ? rings->len : 0;
    g_autofree struct pollfd *waits = g_new(struct pollfd, FIRST_RING + ring_count);
    waits[SIGNALS] = (struct pollfd){.fd = measurement->signals.fd, .events = POLLIN};
    waits[CONTROL] = (struct pollfd){.fd = measurement->control.commands, .events = POLLIN};
    waits[WAKE_UP] = (struct pollfd){.fd = measurement->wake_up, .events = POLLIN};
    for (guint i = 0; i < ring_count; i++) {
        const Ring *ring = &g_array_index(rings, Ring, i);
        waits[FIRST_RING + i] = (struct pollfd){
            .fd = ring->is_unpolled || ring->is_deferred ? -1 : ring->fd, .events = POLLIN};
    }
    const struct timespec timeout = timespec_from_ns(
        MIN(time_between(measurement_clock(measurement), deadline), LONGEST_SLEEP));
    ppoll(waits, FIRST_RING + ring_count, &timeout, NULL);
    for (guint i = 0; i < ring_count; i++)
        g_array_index(rings, Ring, i).is_unpolled |= waits[FIRST_RING + i].revents & POLLHUP;
    return waits[CONTROL].revents;
}

bool measurement_wait(Measurement *measurement, u64 deadline, const GArray *rings)
{
    if (measurement->state != MEASUREMENT_RUNNING)
        return false;
    const u64 next_toggle = apply_delay(measurement);
    const u64 next_exit_poll = measurement->target.kind == TARGET_LISTED
                                   ? measurement_clock(measurement) + EXIT_POLL_INTERVAL
                                   : NO_DEADLINE;
    if (sleep_until(measurement, MIN(deadline, MIN(next_toggle, next_exit_poll)), rings))
        control_read(&measurement->control, execute_control, measurement);
    apply_delay(measurement);
    const PendingSignals signals = signals_take(&measurement->signals);
    const bool waits_for_command = signals.is_from_terminal &&
                                   measurement->options->waits_after_interrupt &&
                                   measurement->workload.pid && !measurement->was_interrupted;
    measurement->wants_snapshot |=
        signals.to_snapshot && measurement->options->takes_snapshot_signal;
    measurement->was_interrupted |= signals.to_stop;
    if (signals.to_stop && !waits_for_command)
        measurement_end(measurement, MEASUREMENT_INTERRUPTED);
    if (*measurement->options->command && workload_has_ended(&measurement->workload))
        measurement_end(measurement, MEASUREMENT_EXITED);
    if (target_has_exited(&measurement->target))
        measurement_end(measurement, MEASUREMENT_STOPPED);
    return measurement->state == MEASUREMENT_RUNNING;
}

void measurement_end_command(Measurement *measurement)
{
    Workload *workload = &measurement->workload;
    if (!measurement->has_started || workload_has_ended(workload))
        return;
    /* timeout(1) sends its signal twice. Consume the second, or it would abandon the workload. */
    measurement->was_interrupted |= signals_take(&measurement->signals).to_stop;
    /* Send SIGTERM whatever the signal was, as perf does: a shell's background jobs ignore
     * SIGINT. */
    kill(workload->pid, SIGTERM);
    while (measurement->signals.fd >= 0 && !workload_has_ended(workload)) {
        poll(&(struct pollfd){.fd = measurement->signals.fd, .events = POLLIN}, 1, -1);
        if (signals_take(&measurement->signals).to_stop && !workload_has_ended(workload)) {
            measurement->was_interrupted = true;
            workload_abandon(workload);
        }
    }
}

void measurement_detach(Measurement *measurement)
{
    counters_clear(&measurement->counters);
    measurement_end_command(measurement);
    workload_finish(&measurement->workload);
}

int measurement_status(const Measurement *measurement)
{
    return measurement->state == MEASUREMENT_STOPPED ? 0 : measurement->workload.status;
}

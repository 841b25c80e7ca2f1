#include "commands/stat/counting.h"

#include "system/sysfs.h"

#include <math.h>

#define UNREADABLE INT64_MIN

/* Reading a running command's CPU times takes a walk through /proc, so do it only if needed. */
static bool shows_usage(const CountSet *counts)
{
    FOR_EACH_POINTER(EventSpec, spec, counts->specs)
        if (spec->tool == TOOL_USER_TIME || spec->tool == TOOL_SYSTEM_TIME)
            return true;
    return counts->is_last;
}

static void read_times(const Measurement *measurement, u64 origin, CountSet *counts)
{
    const Workload *command = &measurement->workload;
    const u64 clock = measurement_clock(measurement);
    counts->clock = time_between(origin, clock);
    counts->time_on = measurement_time_on(measurement, clock);
    counts->is_last = measurement->state != MEASUREMENT_RUNNING;
    counts->has_usage = measurement->target.kind == TARGET_COMMAND;
    counts->user_time = timeval_ns(command->usage.ru_utime);
    counts->system_time = timeval_ns(command->usage.ru_stime);
    if (counts->has_usage && command->pid && shows_usage(counts))
        process_add_cpu_times(command->pid, &counts->user_time, &counts->system_time);
}

/* For each event: a constant's value, the reading that a meter of energy starts from, or 0. */
static i64 *read_bases(const GPtrArray *specs, CountedScope scope)
{
    i64 *bases = g_new0(i64, specs->len);
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        double value;
        if (spec->tool == TOOL_CONSTANT && tool_constant(spec->tool_source, scope, &value))
            bases[spec->event.index] = isfinite(value) ? (i64)value : UNREADABLE;
        else if (spec->tool == TOOL_SENSOR && !spec->is_gauge)
            bases[spec->event.index] = sysfs_number(UNREADABLE, "%s", spec->tool_source);
    }
    return bases;
}

static i64 read_tool(const EventSpec *spec, i64 base, const CountSet *counts)
{
    if (spec->tool == TOOL_CONSTANT || base == UNREADABLE)
        return base;
    if (spec->tool == TOOL_SENSOR) {
        const i64 now = sysfs_number(UNREADABLE, "%s", spec->tool_source);
        /* A meter that has gone back has wrapped around, at a value that is not known. */
        return spec->is_gauge ? now : base >= 0 && now >= base ? now - base : UNREADABLE;
    }
    if (spec->tool == TOOL_DURATION)
        return (i64)counts->time_on;
    return !counts->has_usage             ? UNREADABLE
           : spec->tool == TOOL_USER_TIME ? (i64)counts->user_time
                                          : (i64)counts->system_time;
}

/* `origin` is the time on the measurement's clock at which the counts' clock is zero. */
static void read_counts(const Measurement *measurement, u64 origin, const i64 *bases,
                        CountSet *counts)
{
    g_array_set_size(counts->counts, 0);
    FOR_EACH(EventDescriptor, descriptor, measurement->counters.descriptors) {
        const CounterReading reading = descriptor_read(descriptor);
        ARRAY_ADD(Count, counts->counts, .spec = descriptor->spec, .cpu = descriptor->site.cpu,
                  .thread = descriptor->thread, .value = reading.value, .enabled = reading.enabled,
                  .running = reading.running);
    }
    read_times(measurement, origin, counts);
    FOR_EACH_POINTER(EventSpec, spec, counts->specs) {
        if (!spec->tool)
            continue;
        const i64 value = read_tool(spec, bases[spec->event.index], counts);
        const bool is_known = value != UNREADABLE;
        const u64 time = is_known ? counts->time_on : 0;
        ARRAY_ADD(Count, counts->counts, .spec = spec, .cpu = -1,
                  .value = is_known ? (u64)value : 0, .enabled = time, .running = time);
    }
}

bool counting_run(Measurement *measurement, GPtrArray *specs, const CountingOptions *options,
                  CountsVisitor *visit, void *context, GError **error)
{
    FOR_EACH_POINTER(Event, event, specs) {
        event->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
        event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    }
    g_autofree i64 *bases = read_bases(specs, options->scope);
    if (!measurement_attach(measurement, (OpenRequest){.specs = specs, .allows_unsupported = true},
                            error) ||
        !measurement_start(measurement, error))
        return false;

    g_autoptr(GArray) storage = ARRAY_OF(Count);
    CountSet counts = {.specs = specs, .threads = measurement->target.threads, .counts = storage};
    /* Intervals and the time limit begin when a delay is over. */
    const u64 origin = measurement->options->delay.toggles[0],
              interval = options->interval_ms * NS_PER_MS;
    const u64 end = options->timeout_ms ? origin + options->timeout_ms * NS_PER_MS : NO_DEADLINE;
    u64 due = interval ? origin + interval : NO_DEADLINE;
    for (u64 shown = 0; measurement_wait(measurement, MIN(due, end), NULL);) {
        const u64 now = measurement_clock(measurement);
        if (now >= end || (now >= due && ++shown == options->interval_count)) {
            measurement_end(measurement, MEASUREMENT_STOPPED);
        } else if (interval && now >= due) {
            read_counts(measurement, origin, bases, &counts);
            if (!visit(context, &counts, error))
                return false;
            due = origin + ((measurement_clock(measurement) - origin) / interval + 1) * interval;
        }
    }
    measurement_end_command(measurement);
    read_counts(measurement, origin, bases, &counts);
    return visit(context, &counts, error);
}

#include "commands/sched/stats/snapshots.h"

#include "base/file/file.h"
#include "base/os/cleanup_process.h"
#include "commands/sched/stats/schedstat.h"
#include "perfdata/topology.h"

#include <errno.h>
#include <fcntl.h>

#define SWITCH "sys/kernel/sched_schedstats"

/* As in perf, $PROCFS_PATH lets a synthetic tree stand for another kernel. */
static char *proc_path(const char *name)
{
    return g_build_filename(g_getenv("PROCFS_PATH") ?: "/proc", name, NULL);
}

/* From a mask such as "ff,0000000f" to "0-3,32-39". */
static const char *mask_as_list(const char *mask)
{
    g_autoptr(GArray) cpus = ARRAY_OF(int);
    int cpu = 0;
    for (size_t at = strlen(mask); at--;) {
        const int digit = g_ascii_xdigit_value(mask[at]);
        for (int bit = 0; digit >= 0 && bit < 4; bit++, cpu++)
            if (digit >> bit & 1)
                g_array_append_val(cpus, cpu);
    }
    g_autofree char *list = topology_list_text(cpus);
    return g_intern_string(list);
}

/* Whether `word` is `prefix` and then a number. */
static bool parse_label(const char *word, const char *prefix, i32 *number)
{
    guint64 value;
    if (!g_str_has_prefix(word, prefix) ||
        !g_ascii_string_to_unsigned(word + strlen(prefix), 10, 0, MOST_CPUS - 1, &value, NULL))
        return false;
    *number = (i32)value;
    return true;
}

/* `rest` is what follows the label. */
static bool parse_counters(char *rest, SchedstatLine *line)
{
    const bool is_domain = line->domain != NO_DOMAIN;
    line->name = is_domain && line->version >= SCHEDSTAT_WITH_NAMES
                     ? g_intern_string(strsep(&rest, " "))
                     : NULL;
    line->mask = is_domain ? g_intern_string(strsep(&rest, " ")) : NULL;
    line->cpus = line->mask ? mask_as_list(line->mask) : NULL;
    memset(line->counters, 0, sizeof line->counters);
    for (unsigned i = 0; i < schedstat_counter_count(line); i++)
        if (!rest || !g_ascii_string_to_unsigned(strsep(&rest, " "), 10, 0, G_MAXUINT64,
                                                 &line->counters[i], NULL))
            return false;
    return !rest;
}

static bool parse_snapshot(char *text, GArray *lines, GError **error)
{
    SchedstatLine line = {0};
    for (char *rest; (rest = strsep(&text, "\n"));) {
        const char *label = strsep(&rest, " ");
        if (rest && str_equal(label, "version")) {
            line.version = (u32)g_ascii_strtoull(rest, NULL, 10);
            continue;
        }
        if (line.version < OLDEST_SCHEDSTAT || line.version > NEWEST_SCHEDSTAT)
            return fail(error, ERROR_UNSUPPORTED,
                        "/proc/schedstat is of version %u, and perch knows %d to %d", line.version,
                        OLDEST_SCHEDSTAT, NEWEST_SCHEDSTAT);
        if (rest && str_equal(label, "timestamp")) {
            line.jiffies = g_ascii_strtoull(rest, NULL, 10);
            continue;
        }
        line.domain = NO_DOMAIN;
        if (!(parse_label(label, "cpu", &line.cpu) || parse_label(label, "domain", &line.domain)) ||
            !parse_counters(rest, &line))
            return fail(error, ERROR_UNSUPPORTED,
                        "the line '%s' of /proc/schedstat is not as version %u has it", label,
                        line.version);
        g_array_append_val(lines, line);
    }
    return lines->len || fail(error, ERROR_UNSUPPORTED, "/proc/schedstat lists no CPUs");
}

static bool take_snapshot(GArray *lines, GError **error)
{
    g_autofree char *path = proc_path("schedstat"), *text = file_read_text(AT_FDCWD, path);
    if (!text && errno == ENOENT)
        return fail(error, ERROR_UNSUPPORTED,
                    "this kernel has no %s, which takes CONFIG_SCHEDSTATS (see 'perch sched "
                    "record')",
                    path);
    if (!text)
        return fail(error, error_kind(errno), "cannot read %s: %s", path, g_strerror(errno));
    return parse_snapshot(text, lines, error);
}

static bool statistics_are_off(void)
{
    g_autofree char *path = proc_path(SWITCH), *value = file_read_text(AT_FDCWD, path);
    return g_strcmp0(value, "0") == 0;
}

static bool set_switch(int fd, bool on)
{
    return pwrite(fd, on ? "1\n" : "0\n", 2, 0) == 2;
}

static void switch_off_after_perch(const void *fd)
{
    set_switch(*(const int *)fd, false);
}

static bool measure(Measurement *measurement, GArray *lines, GError **error)
{
    g_autoptr(GPtrArray) no_events = g_ptr_array_new();
    if (!measurement_attach(measurement, (OpenRequest){.specs = no_events}, error) ||
        !take_snapshot(lines, error) || !measurement_start(measurement, error))
        return false;
    while (measurement_wait(measurement, NO_DEADLINE, NULL))
        continue;
    if (statistics_are_off())
        measurement->options->warn("warning: another program switched kernel.sched_schedstats "
                                   "off, so most counts are too low");
    return take_snapshot(lines, error);
}

/* The statistics slow every switch a little, so they must not stay on, even after SIGKILL. */
static bool measure_with_statistics(Measurement *measurement, GArray *lines, GError **error)
{
    if (!statistics_are_off())
        return measure(measurement, lines, error);
    g_autofree char *path = proc_path(SWITCH);
    auto_fd fd = open(path, O_WRONLY | O_CLOEXEC);
    g_autoptr(GArray) kept = g_array_append_vals(ARRAY_OF(int), &fd, 1);
    auto_fd lifeline =
        fd < 0 ? -1 : cleanup_process_start("schedstats-off", kept, switch_off_after_perch, &fd);
    if (lifeline < 0 || !set_switch(fd, true))
        return fail(error, error_kind(errno),
                    "cannot switch the scheduler's statistics on: %s (run 'sudo sysctl "
                    "kernel.sched_schedstats=1')",
                    g_strerror(errno));
    const bool is_measured = measure(measurement, lines, error);
    cleanup_process_finish(lifeline);
    if (!statistics_are_off())
        measurement->options->warn("warning: the scheduler's statistics are still on (run 'sudo "
                                   "sysctl kernel.sched_schedstats=0')");
    return is_measured;
}

GArray *snapshots_take(char *const *command, MessageFunction *warn, int *status, GError **error)
{
    const MeasurementOptions options = {.target.all_cpus = true, .command = command, .warn = warn};
    g_autoptr(GArray) lines = ARRAY_OF(SchedstatLine);
    Measurement measurement;
    const bool is_measured = measurement_open(&measurement, &options, error) &&
                             measure_with_statistics(&measurement, lines, error);
    measurement_close(&measurement);
    if (is_measured || measurement.failed_to_execute)
        *status = measurement_status(&measurement);
    return is_measured ? g_steal_pointer(&lines) : NULL;
}

#include "commands/bench/benchmark.h"

#include "base/quantity.h"
#include "kernel/clock.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

bool option_bench_count(void *target, const char *value, GError **error)
{
    enum { MOST = 1000000 };
    return g_ascii_string_to_unsigned(value, 10, 1, MOST, target, NULL) ||
           fail(error, ERROR_INVALID, "'%s' is not a whole number from 1 to %d", value, MOST);
}

bool option_bench_size(void *target, const char *value, GError **error)
{
    return size_parse(value, 1, target, error) &&
           (*(u64 *)target <= G_MAXSSIZE ||
            fail(error, ERROR_INVALID, "%s is more than this machine can address", value));
}

bool option_seconds(void *target, const char *value, GError **error)
{
    const bool is_bare = *value && g_ascii_isdigit(value[strlen(value) - 1]);
    g_autofree char *text = g_strconcat(value, is_bare ? "s" : "", NULL);
    return duration_parse(text, target, error);
}

bool bench_begin(Invocation *invocation, void *settings, GError **error)
{
    if (!invocation_parse(invocation, settings, error))
        return false;
    const Bench *bench = invocation->settings;
    g_autofree char *name = g_strdup(invocation->command->name + strlen("bench "));
    char *space = strchr(name, ' ');
    *space = '/';
    if (!bench->is_simple)
        bench_print(bench, "# Running '%s' benchmark:\n", name);
    /* Profiles of a benchmark know it by this name, as in "sched-messaging". */
    *space = '-';
    prctl(PR_SET_NAME, name);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    return true;
}

bool bench_run(Invocation *invocation, void *settings, BenchFunction *measure, GError **error)
{
    Bench *bench = invocation->settings;
    if (!bench_begin(invocation, settings, error))
        return false;
    for (u64 i = 0; i < MAX(bench->repeat, 1) && !bench->was_interrupted; i++) {
        if (i && !bench->is_simple)
            bench_print(bench, "\n");
        if (!measure(bench, settings, error))
            return false;
    }
    return true;
}

void bench_print(const Bench *bench, const char *format, ...)
{
    g_autoptr(GString) text = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    terminal_write(&bench->invocation->terminal, text);
}

void bench_print_time(const Bench *bench, u64 ns, u64 operations)
{
    bench_print(bench, bench->is_simple ? "%.3f\n" : "     Total time: %.3f [sec]\n",
                in_seconds(ns));
    if (operations && !bench->is_simple)
        bench_print(bench, "\n %14f usecs/op\n %14" PRIu64 " ops/sec\n",
                    (double)ns / 1e3 / (double)operations, per_second(operations, ns));
}

void bench_print_average(const Bench *bench, const Stats *rates, u64 ns)
{
    bench_print(bench, "Averaged %" PRIu64 " operations/sec (+- %.2f%%), total secs = %g\n",
                stats_mean(rates), stats_error(rates), in_seconds(ns - ns % NS_PER_MS));
}

void bench_require(bool has_worked, const char *action)
{
    if (has_worked)
        return;
    const int cause = errno;
    terminal_say("cannot %s: %s%s", action, g_strerror(cause),
                 cause == EMFILE   ? " (raise ulimit -n, or ask for fewer)"
                 : cause == EAGAIN ? " (raise ulimit -u, or ask for fewer)"
                                   : "");
    _exit(STATUS_FAILED);
}

u64 bench_now(void)
{
    return clock_now(CLOCK_MONOTONIC);
}

void bench_sleep(u64 ns)
{
    const struct timespec length = timespec_from_ns(ns);
    nanosleep(&length, NULL);
}

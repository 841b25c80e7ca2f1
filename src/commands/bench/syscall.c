/* One system call, again and again. */
#include "commands/bench/benchmark.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "/bin/true"

enum { CHEAP_CALLS = 10000000, PROCESSES = 10000 };

typedef struct {
    u64 loops;
    const char *name;
    void (*call)(void);
} Settings;

static const Option options[] = {
    {'l', "loop", "N", "make so many calls (default: 10000000, or 10000 that start a process)",
     offsetof(Settings, loops), option_count},
    OPTIONS_END,
};

static void call_getppid(void)
{
    getppid();
}

static void call_getpgid(void)
{
    getpgid(0);
}

/* The child has said why, if it fails. */
static void wait_for(pid_t child)
{
    int status;
    bench_require(child > 0, "start a process");
    bench_require(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "wait for a process");
    if (status)
        _exit(STATUS_FAILED);
}

static void call_fork(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(STATUS_OK);
    wait_for(child);
}

static void call_execve(void)
{
    const pid_t child = fork();
    if (child == 0)
        bench_require(execle(PROGRAM, PROGRAM, NULL, (char *[]){NULL}) == 0, "run " PROGRAM);
    wait_for(child);
}

static bool measure(Bench *bench, const void *context, G_GNUC_UNUSED GError **error)
{
    const Settings *settings = context;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    const u64 started_at = bench_now();
    for (u64 i = 0; i < settings->loops; i++)
        settings->call();
    const u64 ns = bench_now() - started_at;
    if (!bench->is_simple)
        bench_print(bench, "# Executed %" PRIu64 " %s() calls\n", settings->loops, settings->name);
    bench_print_time(bench, ns, settings->loops);
    return true;
}

static bool run_basic(Invocation *invocation, GError **error)
{
    Settings settings = {.loops = CHEAP_CALLS, .name = "getppid", .call = call_getppid};
    return bench_run(invocation, &settings, measure, error);
}

static bool run_getpgid(Invocation *invocation, GError **error)
{
    Settings settings = {.loops = CHEAP_CALLS, .name = "getpgid", .call = call_getpgid};
    return bench_run(invocation, &settings, measure, error);
}

static bool run_fork(Invocation *invocation, GError **error)
{
    Settings settings = {.loops = PROCESSES, .name = "fork", .call = call_fork};
    return bench_run(invocation, &settings, measure, error);
}

static bool run_execve(Invocation *invocation, GError **error)
{
    Settings settings = {.loops = PROCESSES, .name = "execve", .call = call_execve};
    return bench_run(invocation, &settings, measure, error);
}

const Command bench_syscall_basic = {
    .name = "bench syscall basic",
    .summary = "Time getppid, the cheapest of system calls",
    .options = options,
    .run = run_basic,
};

const Command bench_syscall_getpgid = {
    .name = "bench syscall getpgid",
    .summary = "Time getpgid",
    .options = options,
    .run = run_getpgid,
};

const Command bench_syscall_fork = {
    .name = "bench syscall fork",
    .summary = "Time a fork, the child's exit, and the wait for it",
    .options = options,
    .run = run_fork,
};

const Command bench_syscall_execve = {
    .name = "bench syscall execve",
    .summary = "Time running " PROGRAM ", from the fork to the wait",
    .options = options,
    .run = run_execve,
};

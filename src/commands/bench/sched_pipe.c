/* Two tasks that exchange small messages through a pair of pipes. */
#include "base/file/file.h"
#include "commands/bench/workers.h"
#include "system/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>

enum { TASKS = 2, READ_END = 0, WRITE_END = 1 };

typedef struct {
    u64 loops, size;
    const char *cgroups;
    bool is_threaded, is_nonblocking;
} Settings;

typedef struct {
    int inbox[2];
    int epoll, cgroup; /* each may be -1 */
} Task;

typedef struct {
    const Settings *settings;
    Task tasks[TASKS];
} Exchange;

static const Option options[] = {
    {'l', "loop", "N", "exchange so many messages (default: 1000000)", offsetof(Settings, loops),
     option_count},
    {'T', "threaded", NULL, "use threads, and not processes", offsetof(Settings, is_threaded),
     option_flag},
    {'n', "nonblocking", NULL, "wait in epoll_wait, and not in read",
     offsetof(Settings, is_nonblocking), option_flag},
    {'s', "write-size", "BYTES", "the size of a message (default: 4)", offsetof(Settings, size),
     option_bench_size},
    {'G', "cgroups", "FIRST,SECOND", "put the two tasks in these cgroups, which must exist",
     offsetof(Settings, cgroups), option_text},
    OPTIONS_END,
};

static void enter_cgroup(Workers *workers, size_t index)
{
    const int cgroup = ((const Exchange *)workers->context)->tasks[index].cgroup;
    if (cgroup < 0)
        return;
    const char *list = workers->are_processes                     ? "cgroup.procs"
                       : faccessat(cgroup, "tasks", F_OK, 0) == 0 ? "tasks" /* cgroup v1 */
                                                                  : "cgroup.threads";
    auto_fd fd = openat(cgroup, list, O_WRONLY | O_CLOEXEC);
    bench_require(fd >= 0 && dprintf(fd, "%d\n", gettid()) > 0,
                  workers->are_processes ? "enter the cgroup"
                                         : "enter the cgroup, which for -T must be a threaded one");
}

static void receive(const Task *task, u8 *message, size_t size)
{
    for (size_t got = 0; got < size;) {
        if (task->epoll >= 0)
            epoll_wait(task->epoll, &(struct epoll_event){0}, 1, -1);
        const ssize_t more = read(task->inbox[READ_END], message + got, size - got);
        bench_require(more > 0 || errno == EAGAIN || errno == EINTR, "read from the pipe");
        got += (size_t)MAX(more, 0);
    }
}

static void send_whole(int fd, const u8 *message, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        const ssize_t more = write(fd, message + sent, size - sent);
        bench_require(more > 0 || errno == EAGAIN || errno == EINTR, "write to the pipe");
        sent += (size_t)MAX(more, 0);
    }
}

/* Both tasks write before they read, as those of perf 7 do. */
static void exchange_messages(Workers *workers, size_t index)
{
    const Exchange *exchange = workers->context;
    const size_t size = (size_t)exchange->settings->size;
    g_autofree u8 *message = g_malloc0(size);
    for (u64 i = 0; i < exchange->settings->loops; i++) {
        send_whole(exchange->tasks[!index].inbox[WRITE_END], message, size);
        receive(&exchange->tasks[index], message, size);
    }
}

/* A pipe must hold a whole message, or both tasks would wait to write. */
static bool open_task(Task *task, const Settings *settings, const char *cgroup, GError **error)
{
    bench_require(pipe2(task->inbox, settings->is_nonblocking ? O_NONBLOCK : 0) == 0,
                  "make a pipe");
    const int fd = task->inbox[READ_END];
    if (settings->size > (u64)fcntl(fd, F_GETPIPE_SZ) &&
        (settings->size > G_MAXINT || fcntl(fd, F_SETPIPE_SZ, (int)settings->size) < 0))
        return fail(error, ERROR_EXHAUSTED,
                    "a pipe cannot hold %" PRIu64 " bytes (see the sysctl fs.pipe-max-size)",
                    settings->size);
    if (settings->is_nonblocking) {
        task->epoll = epoll_create1(0);
        bench_require(task->epoll >= 0 && epoll_ctl(task->epoll, EPOLL_CTL_ADD, fd,
                                                    &(struct epoll_event){.events = EPOLLIN}) == 0,
                      "set up epoll");
    }
    return !cgroup || (task->cgroup = cgroup_open(cgroup, error)) >= 0;
}

static void exchange_clear(Exchange *exchange)
{
    for (Task *task = exchange->tasks; task < exchange->tasks + TASKS; task++) {
        fd_close(&task->inbox[READ_END]);
        fd_close(&task->inbox[WRITE_END]);
        fd_close(&task->epoll);
        fd_close(&task->cgroup);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

static bool measure(Bench *bench, const void *context, GError **error)
{
    const Settings *settings = context;
    g_auto(GStrv) cgroups = settings->cgroups ? g_strsplit(settings->cgroups, ",", -1) : NULL;
    if (cgroups && g_strv_length(cgroups) != TASKS)
        return fail_usage(bench->invocation, error, "-G takes two cgroups, with a comma between");
    const Task closed = {.inbox = {-1, -1}, .epoll = -1, .cgroup = -1};
    g_auto(Exchange) exchange = {.settings = settings, .tasks = {closed, closed}};
    for (size_t i = 0; i < TASKS; i++)
        if (!open_task(&exchange.tasks[i], settings, cgroups ? cgroups[i] : NULL, error))
            return false;
    const u64 ns = workers_run(&(Workers){.count = TASKS,
                                          .prepare = enter_cgroup,
                                          .work = exchange_messages,
                                          .context = &exchange,
                                          .are_processes = !settings->is_threaded});
    if (!bench->is_simple)
        bench_print(bench, "# Executed %" PRIu64 " pipe operations between two %s\n\n",
                    settings->loops, settings->is_threaded ? "threads" : "processes");
    bench_print_time(bench, ns, settings->loops);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    return bench_run(invocation, &(Settings){.loops = 1000000, .size = 4}, measure, error);
}

const Command bench_sched_pipe = {
    .name = "bench sched pipe",
    .summary = "Time two tasks that exchange messages through pipes",
    .options = options,
    .run = run,
};

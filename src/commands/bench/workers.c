#include "commands/bench/workers.h"

#include "base/file/file.h"
#include "kernel/clock.h"
#include "kernel/priority.h"
#include "kernel/target/signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

typedef struct {
    Workers *workers;
    size_t index;
    pthread_t thread;
    pid_t pid;
} Member;

static GArray *allowed_cpus(void)
{
    const size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    g_autofree cpu_set_t *set = g_malloc0(size);
    bench_require(sched_getaffinity(0, size, set) == 0, "list the CPUs");
    GArray *cpus = ARRAY_OF(int);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S((size_t)cpu, size, set))
            g_array_append_val(cpus, cpu);
    return cpus;
}

size_t workers_cpu_count(void)
{
    g_autoptr(GArray) cpus = allowed_cpus();
    return cpus->len;
}

static void pin(const GArray *cpus, size_t turn)
{
    g_autoptr(GArray) one = ARRAY_OF(int);
    g_autoptr(GError) error = NULL;
    g_array_append_val(one, g_array_index(cpus, int, turn % cpus->len));
    if (!affinity_set(pthread_self(), one, &error))
        terminal_say("warning: %s", error->message);
}

static void *run_member(void *context)
{
    const Member *member = context;
    Workers *workers = member->workers;
    if (member->index < workers->pinned)
        pin(workers->cpus, member->index);
    if (workers->prepare)
        workers->prepare(workers, member->index);
    eventfd_write(workers->ready, 1);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = workers->start, .events = POLLIN}, 1, -1));
    workers->work(workers, member->index);
    return NULL;
}

static void create_process(Member *member)
{
    const pid_t parent = getpid();
    member->pid = fork();
    bench_require(member->pid >= 0, "start a process");
    if (member->pid)
        return;
    /* Otherwise it could wait for ever for a peer that has gone. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
        run_member(member);
    _exit(STATUS_OK);
}

/* With the usual 8 MiB stacks, 400 threads would not fit in a 32-bit address space. */
static void create_thread(Member *member)
{
    enum { STACK_SIZE = 256 << 10 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    errno = pthread_create(&member->thread, &attributes, run_member, member);
    bench_require(!errno, "start a thread");
    pthread_attr_destroy(&attributes);
}

/* One that exited has said why. */
static void exit_after_failure(pid_t pid, int status)
{
    if (WIFSIGNALED(status))
        terminal_say("process %d of the benchmark was ended: %s", pid,
                     g_strsignal(WTERMSIG(status)));
    _exit(STATUS_FAILED);
}

/* Processes are watched meanwhile, as one may fail in its preparation. */
static void wait_until_ready(const Workers *workers)
{
    enum { PATIENCE_MS = 100 };
    for (eventfd_t total = 0, more; total < workers->count;) {
        if (poll(&(struct pollfd){.fd = workers->ready, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
            eventfd_read(workers->ready, &more) == 0) {
            total += more;
            continue;
        }
        int status = 0;
        FOR_EACH(Member, member, workers->members)
            if (member->pid && waitpid(member->pid, &status, WNOHANG))
                exit_after_failure(member->pid, status);
    }
}

void workers_create(Workers *workers)
{
    workers->ready = eventfd(0, EFD_CLOEXEC);
    workers->start = eventfd(0, EFD_CLOEXEC);
    bench_require(workers->ready >= 0 && workers->start >= 0, "make an eventfd");
    workers->cpus = allowed_cpus();
    workers->members = g_array_set_size(ARRAY_OF(Member), (guint)workers->count);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    size_t index = 0;
    FOR_EACH(Member, member, workers->members) {
        *member = (Member){.workers = workers, .index = index++};
        (workers->are_processes ? create_process : create_thread)(member);
    }
    wait_until_ready(workers);
}

void workers_start(const Workers *workers)
{
    eventfd_write(workers->start, 1);
}

/* In whichever order they end, so that a failure is seen at once. */
static void join_processes(const GArray *members)
{
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    FOR_EACH(Member, member, members)
        g_hash_table_add(running, GINT_TO_POINTER(member->pid));
    while (g_hash_table_size(running)) {
        int status;
        const pid_t pid = (pid_t)TEMP_FAILURE_RETRY(wait(&status));
        bench_require(pid > 0, "wait for a process");
        if (g_hash_table_remove(running, GINT_TO_POINTER(pid)) && status)
            exit_after_failure(pid, status);
    }
}

void workers_join(Workers *workers)
{
    if (workers->are_processes)
        join_processes(workers->members);
    else
        FOR_EACH(Member, member, workers->members)
            pthread_join(member->thread, NULL);
    fd_close(&workers->ready);
    fd_close(&workers->start);
    g_clear_pointer(&workers->members, g_array_unref);
    g_clear_pointer(&workers->cpus, g_array_unref);
}

u64 workers_run(Workers *workers)
{
    workers_create(workers);
    const u64 started_at = bench_now();
    workers_start(workers);
    workers_join(workers);
    return bench_now() - started_at;
}

u64 workers_run_for(Workers *workers, Bench *bench, u64 ns)
{
    Signals signals;
    bench_require(signals_hold(&signals, NULL), "wait for signals");
    workers_create(workers);
    const u64 started_at = bench_now();
    workers_start(workers);
    u64 elapsed = 0;
    for (; elapsed < ns && !bench->was_interrupted; elapsed = bench_now() - started_at) {
        const struct timespec left = timespec_from_ns(ns - elapsed);
        ppoll(&(struct pollfd){.fd = signals.fd, .events = POLLIN}, 1, &left, NULL);
        bench->was_interrupted = signals_take(&signals).to_stop;
    }
    workers->is_time_up = true;
    workers_join(workers);
    signals_release(&signals);
    return elapsed;
}

/* Programs with one known cause of slowness each. They print the milliseconds that it took. */
#define _GNU_SOURCE
#include "spin.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static atomic_long planted_ns;
static int milliseconds;

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

FRAME static void burn(long ns)
{
    for (const long end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 50000; i++) /* line: burn */
            continue;
}

static void run_threads(int count, void *(*function)(void *))
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, function, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* A pool that never gets work. */

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

static void *sit_idle(void *unused)
{
    pthread_setname_np(pthread_self(), "pool-1");
    pthread_mutex_lock(&pool_lock);
    pthread_cond_wait(&has_work, &pool_lock);
    return unused;
}

static void start_pool(void)
{
    pthread_t thread;
    for (int i = 0; i < 6; i++)
        pthread_create(&thread, NULL, sit_idle, NULL);
}

/* Threads that take turns at a lock, and sleep while they hold it. */

static struct {
    long entries;
    pthread_mutex_t lock;
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};

FRAME static void post(void)
{
    const long before = now(CLOCK_MONOTONIC);
    pthread_mutex_lock(&ledger.lock); /* line: lock */
    planted_ns += now(CLOCK_MONOTONIC) - before;
    usleep(5000);
    ledger.entries++;
    pthread_mutex_unlock(&ledger.lock); /* line: unlock */
}

static void *clerk(void *unused)
{
    for (int i = 0; i < milliseconds / 20; i++) {
        post(); /* line: post */
        usleep(500);
    }
    return unused;
}

/* More threads than their one CPU can run. */

static void *crowd(void *unused)
{
    burn(milliseconds * 250000L);
    long running, queued;
    FILE *statistics = fopen("/proc/thread-self/schedstat", "r");
    if (statistics && fscanf(statistics, "%ld %ld", &running, &queued) == 2)
        planted_ns += queued;
    return unused;
}

FRAME static void *nap(void *unused)
{
    const long before = now(CLOCK_MONOTONIC);
    usleep(milliseconds * 1000); /* line: nap */
    planted_ns += now(CLOCK_MONOTONIC) - before;
    return unused;
}

/* A thread that waits for a result, which another is slow to give. */

static int requests[2], results[2];

FRAME static void *produce(void *unused)
{
    pthread_setname_np(pthread_self(), "producer");
    nap(NULL);
    if (write(results[1], "", 1) != 1) /* line: produce */
        abort();
    return unused;
}

static void *echo(void *unused)
{
    while (read(requests[0], &(char){0}, 1) == 1 && write(results[1], "", 1) == 1)
        continue;
    return unused;
}

/* A thread that wakes now and then, and is waited for only at the end. */

static atomic_int is_done;

static void *tick(void *unused)
{
    while (!is_done)
        usleep(milliseconds * 300);
    return unused;
}

/* A thread that waits for a timeout, while others come and go. */

static void *end_soon(void *unused)
{
    usleep(2000);
    return unused;
}

static void *start_threads(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, end_soon, NULL) == 0; usleep(1000))
        pthread_detach(thread);
    return unused;
}

FRAME static void time_out(void)
{
    const long end = now(CLOCK_REALTIME) + milliseconds * 1000000L;
    const struct timespec deadline = {.tv_sec = end / 1000000000, .tv_nsec = end % 1000000000};
    pthread_mutex_lock(&pool_lock);
    pthread_cond_timedwait(&has_work, &pool_lock, &deadline); /* line: timeout */
    planted_ns = milliseconds * 1000000L;
}

FRAME static void fetch(int port)
{
    const struct sockaddr_in server = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const long before = now(CLOCK_MONOTONIC);
    if (connect(connection, (const struct sockaddr *)&server, sizeof server) != 0 ||
        read(connection, &(char){0}, 1) != 1) /* line: fetch */
        abort();
    planted_ns += now(CLOCK_MONOTONIC) - before;
}

FRAME static void save(void)
{
    const int file = open("saved", O_WRONLY | O_CREAT, 0600);
    const long end = now(CLOCK_MONOTONIC) + milliseconds * 1000000L;
    while (now(CLOCK_MONOTONIC) < end)
        if (write(file, "x", 1) != 1 || fsync(file) != 0) /* line: save */
            abort();
}

int main(int count, char **words)
{
    const char *cause = count > 2 ? words[1] : "";
    pthread_t thread;
    milliseconds = count > 2 ? atoi(words[2]) : 0;
    if (strcmp(cause, "lock") == 0) {
        start_pool();
        run_threads(4, clerk);
    } else if (strcmp(cause, "crowd") == 0) {
        cpu_set_t one = {0};
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        run_threads(4, crowd);
    } else if (strcmp(cause, "burn") == 0) {
        start_pool();
        burn(milliseconds * 1000000L);
        planted_ns = milliseconds * 1000000L;
    } else if (strcmp(cause, "nap") == 0) {
        nap(NULL);
    } else if (strcmp(cause, "handoff") == 0 && pipe(results) == 0) {
        start_pool();
        pthread_create(&thread, NULL, produce, NULL);
        if (read(results[0], &(char){0}, 1) != 1) /* line: consume */
            abort();
    } else if (strcmp(cause, "ticker") == 0) {
        pthread_create(&thread, NULL, tick, NULL);
        burn(milliseconds * 1000000L);
        planted_ns = milliseconds * 1000000L;
        is_done = 1;
        pthread_join(thread, NULL);
    } else if (strcmp(cause, "timeout") == 0) {
        pthread_create(&thread, NULL, start_threads, NULL);
        time_out();
    } else if (strcmp(cause, "never") == 0) {
        pthread_mutex_lock(&ledger.lock);
        pthread_create(&thread, NULL, clerk, NULL);
        burn(milliseconds * 1000000L);
    } else if (strcmp(cause, "poll") == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, results) == 0) {
        poll(NULL, 0, milliseconds);
        poll(&(struct pollfd){.fd = results[0], .events = POLLIN}, 1, milliseconds / 2);
    } else if (strcmp(cause, "switch") == 0 && pipe(results) == 0 && pipe(requests) == 0) {
        pthread_create(&thread, NULL, echo, NULL);
        for (int i = 0; i < milliseconds && write(requests[1], "", 1) == 1; i++)
            if (read(results[0], &(char){0}, 1) != 1)
                abort();
    } else if (strcmp(cause, "fetch") == 0) {
        fetch(milliseconds);
    } else if (strcmp(cause, "save") == 0) {
        save();
    }
    return printf("%f\n", (double)planted_ns / 1e6) < 0;
}

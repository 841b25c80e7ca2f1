/*
 * A process to attach to: `attach_target IDLE [orphaned]`. It starts so many idle threads and three
 * workers, prints the workers' ids, and, if told, lets its main thread exit. Then, for each byte on
 * its input, the workers ask for their parent's id 100, 200 and 300 times, and a new thread 1000
 * times.
 */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORKERS = 3 };

static pthread_barrier_t ready, started, finished;
static long worker_ids[WORKERS];

FRAME static void *ask(void *times)
{
    for (long i = 0; i < (long)times; i++)
        syscall(SYS_getppid);
    return NULL;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *work(void *argument)
{
    static const char *const names[] = {"first", "a,\"b\"\n\033[1m", "third"};
    long index = (long)argument;
    prctl(PR_SET_NAME, names[index]);
    worker_ids[index] = syscall(SYS_gettid);
    pthread_barrier_wait(&ready);
    for (;;) {
        pthread_barrier_wait(&started);
        ask((void *)(100 * (index + 1)));
        SPIN(10 * (index + 1));
        pthread_barrier_wait(&finished);
    }
    return NULL;
}

static void *direct(void *unused)
{
    pthread_barrier_wait(&ready);
    printf("%ld %ld %ld\n", worker_ids[0], worker_ids[1], worker_ids[2]);
    for (char order; fflush(stdout) == 0 && read(0, &order, 1) == 1; puts("done")) {
        pthread_t newcomer;
        pthread_barrier_wait(&started);
        pthread_create(&newcomer, NULL, ask, (void *)1000);
        pthread_join(newcomer, NULL);
        pthread_barrier_wait(&finished);
    }
    exit(0);
    return unused;
}

int main(int count, char **words)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&ready, NULL, WORKERS + 1);
    pthread_barrier_init(&started, NULL, WORKERS + 1);
    pthread_barrier_init(&finished, NULL, WORKERS + 1);
    for (long i = atol(words[1]); i > 0; i--)
        pthread_create(&thread, &small, idle, NULL);
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&thread, &small, work, (void *)i);
    pthread_create(&thread, &small, direct, NULL);
    if (count > 2)
        pthread_exit(NULL);
    pause();
}

/* Maps memory very many times after its main thread has exited, and then works in a new thread. */
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

FRAME static void work(void)
{
    SPIN(80);
}

FRAME static void *late(void *unused)
{
    pthread_setname_np(pthread_self(), "late");
    work();
    return unused;
}

static void *storm(void *unused)
{
    pthread_t thread;
    usleep(1100000);
    for (int i = 0; i < 120000; i++)
        munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
    usleep(100000);
    pthread_create(&thread, NULL, late, NULL);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, storm, NULL);
    pthread_exit(NULL);
}

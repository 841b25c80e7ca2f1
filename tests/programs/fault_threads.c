/* The main thread touches 300 new pages, and three others 1000, 2000 and 3000. All take turns on
 * one CPU, and each prints its id and its number of pages. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *touch(void *count)
{
    const size_t pages = (size_t)count, size = pages * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++) {
        memory[i * (size_t)getpagesize()] = 1;
        if (i % 250 == 0)
            usleep(1);
    }
    printf("%d %zu\n", gettid(), pages);
    return NULL;
}

int main(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, touch, (void *)(1000 * (i + 1)));
    touch((void *)300);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

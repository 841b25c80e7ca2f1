/*
 * `many_threads COUNT [wait]` starts so many threads. Once all are there, or for each byte on its
 * input if it is to wait, each asks for its parent's id and works for a moment. It says when that
 * is done.
 */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t all;

FRAME static void take_part(void)
{
    syscall(SYS_getppid);
    for (int i = 0; i < 30000; i++)
        sink += i;
}

static void *member(void *unused)
{
    prctl(PR_SET_NAME, "member");
    for (pthread_barrier_wait(&all);; pthread_barrier_wait(&all)) {
        pthread_barrier_wait(&all);
        take_part();
    }
    return unused;
}

int main(int count, char **words)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_barrier_init(&all, NULL, atoi(words[1]) + 1);
    for (int i = atoi(words[1]); i > 0; i--)
        if (pthread_create(&thread, &small, member, NULL) != 0)
            return 1;
    pthread_barrier_wait(&all);
    char order;
    for (int rounds = 0; count > 2 ? write(1, "\n", 1) == 1 && read(0, &order, 1) == 1 : !rounds;
         rounds++) {
        pthread_barrier_wait(&all);
        pthread_barrier_wait(&all);
    }
}

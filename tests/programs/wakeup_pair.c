/* Ten times over, "caller" sleeps for 20 ms and then wakes "worker", which computes for 10. */
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <unistd.h>

enum { ROUNDS = 10 };

static int orders[2], replies[2];

FRAME static void await(int fd)
{
    char byte;
    sink += read(fd, &byte, 1);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    for (int round = 0; round < ROUNDS; round++) {
        await(orders[0]);
        SPIN(10);
        sink += write(replies[1], "", 1);
    }
    return unused;
}

int main(void)
{
    pthread_t worker;
    if (pipe(orders) || pipe(replies) || pthread_create(&worker, NULL, work, NULL))
        return 1;
    pthread_setname_np(pthread_self(), "caller");
    for (int round = 0; round < ROUNDS; round++) {
        usleep(20000);
        sink += write(orders[1], "", 1);
        await(replies[0]);
    }
    return pthread_join(worker, NULL);
}

/*
 * usage: starved MODE. It has the least priority on a CPU that a child keeps busy, so it waits long
 * after each wake-up. It prints the milliseconds that it slept, and those that passed.
 *   naps     sleeps for a millisecond, again and again, until a timer wakes it
 *   pipe     reads what the child writes every 20 ms
 */
#define _GNU_SOURCE
#include "spin.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { DURATION = 600, WRITE_INTERVAL = 20 };

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

FRAME static void nap(double *slept)
{
    usleep(1000);
    *slept += 1.05; /* with the timer's slack */
}

FRAME static void await_byte(int pipe, double *slept)
{
    const double start = milliseconds();
    double written;
    if (read(pipe, &written, sizeof written) > 0 && written > start)
        *slept += written - start;
}

static void hog(int pipe)
{
    prctl(PR_SET_NAME, "hog");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (double next = 0;;) {
        const double now = milliseconds();
        if (now >= next && write(pipe, &now, sizeof now) > 0)
            next = now + WRITE_INTERVAL;
    }
}

int main(int argc, char **argv)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    int ends[2];
    if (argc != 2 || sched_setaffinity(0, sizeof one, &one) != 0 || pipe(ends) != 0)
        return 1;
    if (!fork())
        hog(ends[1]);
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    double slept = 0;
    const double start = milliseconds();
    while (milliseconds() - start < DURATION) {
        if (strcmp(argv[1], "pipe") == 0)
            await_byte(ends[0], &slept);
        else
            nap(&slept);
    }
    printf("%f %f\n", slept, milliseconds() - start);
    return 0;
}

/* usage: waits COMPUTE_MS SLEEP_MS [COMPETITORS]. Those compute as long on the same CPU. */
#define _GNU_SOURCE
#include "spin.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void compute(int milliseconds)
{
    SPIN(milliseconds);
}

FRAME static void nap(int milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
    sink++;
}

int main(int argc, char **argv)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    int competitors = argc > 3 ? atoi(argv[3]) : 0;
    if (competitors)
        sched_setaffinity(0, sizeof one, &one);
    while (competitors-- > 0 && fork())
        ;
    compute(atoi(argv[1]));
    nap(atoi(argv[2]));
    while (wait(NULL) > 0)
        ;
    return 0;
}

/*
 * Does things a known number of times: `known CALLS` calls `called`, writes `written`, and asks for
 * its parent's id that often, and for its own group's a quarter as often. Built with -no-pie, its
 * addresses are known too.
 */
#include "spin.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

volatile long written = 1;

FRAME void called(void);
FRAME void called(void)
{
    written = 2;
}

int main(int count, char **words)
{
    long calls = count > 1 ? atol(words[1]) : 1000;
    for (long i = 0; i < calls; i++) {
        called();
        syscall(SYS_getppid);
        if (i % 4 == 0)
            syscall(SYS_getpgid, i);
    }
    return 0;
}

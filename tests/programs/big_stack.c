/* A stack of 100 KB, which no copy holds. With -DBROKEN, `bridge` keeps no frame pointer. */
#include "spin.h"

#ifndef MILLISECONDS
#define MILLISECONDS 80
#endif

FRAME static void work(void)
{
    SPIN(MILLISECONDS);
}

FRAME static void climb(int floors)
{
    volatile char room[5000];
    for (unsigned i = 0; i < sizeof room; i++)
        room[i] = 1;
    if (floors > 1)
        climb(floors - 1);
    else
        work();
    sink += (unsigned long)room[0];
}

#ifdef BROKEN
__attribute__((optimize("omit-frame-pointer")))
#endif
FRAME static void
bridge(void)
{
    climb(20);
    sink++;
}

FRAME static void ground(void)
{
    bridge();
    sink++;
}

int main(void)
{
    ground();
    return 0;
}

/* Sleeps 40 times for 100 µs, and then once for 150 ms. */
#include "spin.h"

#include <unistd.h>

FRAME static void short_nap(void)
{
    usleep(100);
    sink++;
}

FRAME static void long_nap(void)
{
    usleep(150000);
    sink++;
}

int main(void)
{
    for (volatile int i = 0; i < 40; i++)
        short_nap();
    long_nap();
    return 0;
}

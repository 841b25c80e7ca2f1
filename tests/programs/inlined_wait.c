/* Waits in pause_for, which is inlined in two functions, the second of which waits longer. */
#include "spin.h"

#include <unistd.h>

INLINED void pause_for(int milliseconds)
{
    usleep((useconds_t)milliseconds * 1000); /* line: pause */
    sink++;
}

FRAME static void shorter(void)
{
    pause_for(100); /* line: shorter */
}

FRAME static void longer(void)
{
    SPIN(20);       /* line: spin */
    pause_for(300); /* line: longer */
}

int main(void)
{
    shorter();
    longer(); /* line: main */
    return 0;
}

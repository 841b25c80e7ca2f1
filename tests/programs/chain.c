/* All the time is in core, inlined in shell, inlined in leaf, under middle, outer and main. */
#include "spin.h"

#ifndef MILLISECONDS
#define MILLISECONDS 80
#endif

INLINED void core(void)
{
    SPIN(MILLISECONDS); /* line: core */
}

INLINED void shell(void)
{
    core(); /* line: shell */
    sink++;
}

FRAME static void leaf(void)
{
    shell(); /* line: leaf */
    sink++;
}

FRAME static void middle(void)
{
    leaf(); /* line: middle */
    sink++;
}

FRAME static void outer(void)
{
    middle();
    sink++;
}

int main(void)
{
    outer();
    return 0;
}

/* A call tree with shared callees, recursion and time of its own at several levels. */
#include "spin.h"

INLINED void core(int milliseconds)
{
    SPIN(milliseconds);
}

FRAME static void leaf(int milliseconds)
{
    core(milliseconds);
    sink++;
}

FRAME static void other(int milliseconds)
{
    SPIN(milliseconds);
}

FRAME static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        leaf(19);
    sink++;
}

FRAME static void first(int scale)
{
    leaf(30 * scale);
    other(13 * scale);
    sink++;
}

FRAME static void second(void)
{
    leaf(150);
    first(1);
    SPIN(50);
}

int main(void)
{
    first(3);
    second();
    descend(2);
    return 0;
}

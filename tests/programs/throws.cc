// An exception that leaves three calls, in few enough instructions to single-step.
#include "spin.h"

FRAME static void fail(int depth)
{
    if (!depth)
        throw depth;
    fail(depth - 1);
    sink = sink + 1;
}

FRAME static void recover()
{
    sink = sink + 1;
}

FRAME static void attempt()
{
    try {
        fail(2);
    } catch (int) {
        recover();
    }
}

int main()
{
    attempt();
}

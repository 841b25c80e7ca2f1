/* For workloads whose profile is known by construction. */
#pragma once

#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

static volatile unsigned long sink;

FRAME static long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Repeats a statement for so much CPU time, in the function where it is written. */
#define REPEAT(milliseconds, statement)                                             \
    for (long end = cpu_milliseconds() + (milliseconds); cpu_milliseconds() < end;) \
        for (int i = 0; i < 200000; i++)                                            \
    statement

#define SPIN(milliseconds) REPEAT(milliseconds, sink += i)

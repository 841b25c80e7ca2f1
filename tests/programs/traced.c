/* Every kind of branch, in few enough instructions to single-step. */
#include "spin.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static jmp_buf escape;

FRAME static unsigned long leaf(unsigned long x)
{
    return x * 3 + sink;
}

FRAME static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    sink += leaf((unsigned long)depth);
}

FRAME static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

FRAME static void sort(int count)
{
    int *numbers = malloc((size_t)count * sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = (int)(leaf((unsigned long)i) * 2654435761U % 1000);
    qsort(numbers, (size_t)count, sizeof *numbers, compare);
    char text[32];
    for (int i = 0; i < count; i += 8)
        sink += (unsigned long)snprintf(text, sizeof text, "%d %g", numbers[i], i / 7.0);
    free(numbers);
}

FRAME static void give_up(int depth)
{
    if (!depth)
        longjmp(escape, 1);
    give_up(depth - 1);
    sink++;
}

FRAME static void after_escape(void)
{
    sink += leaf(1);
}

FRAME static void try_and_escape(void)
{
    if (!setjmp(escape))
        give_up(3);
    after_escape();
    sink++;
}

FRAME static void on_signal(int number)
{
    sink += leaf((unsigned long)number);
}

FRAME static void interrupt_self(void)
{
    signal(SIGUSR1, on_signal);
    kill(getpid(), SIGUSR1);
    sink++;
}

int main(int argc, char **argv)
{
    descend(100); /* deeper than the processor's stack for compressed returns */
    sort(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 40);
    try_and_escape();
    interrupt_self();
    return 0;
}

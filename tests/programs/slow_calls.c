/* Calls whose numbers are known by construction. The first argument picks which. */
#define _GNU_SOURCE
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define IS(word) (strcmp(argv[1], word) == 0)

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

FRAME void lookup(int microseconds)
{
    if (microseconds)
        usleep(microseconds);
    sink++;
}

/* Prints how long each slow call took. */
FRAME void refresh(void)
{
    const long start = now();
    lookup(30000); /* line: refresh */
    printf("%ld\n", now() - start);
}

FRAME void serve(int request)
{
    if (request % 100 == 99)
        refresh(); /* line: serve */
    else
        lookup(0);
    sink++;
}

FRAME void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    usleep(2000);
    sink++;
}

static void *run_thread(void *unused)
{
    for (int i = 0; i < 5; i++)
        descend(3); /* line: thread */
    return unused;
}

static jmp_buf escape;

FRAME void may_jump(int jumps)
{
    if (jumps)
        longjmp(escape, 1);
    sink++;
}

static ucontext_t scheduler, fibers[2];

FRAME void yield(int fiber)
{
    swapcontext(&fibers[fiber], &scheduler);
    sink++;
}

static void switch_fibers(void)
{
    static char stacks[2][1 << 16];
    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))yield, 1, i);
    }
    for (int i = 0; i < 4; i++) {
        swapcontext(&scheduler, &fibers[i % 2]);
        usleep(5000);
    }
}

/* With sibling calls optimised, each of these ends in a jump. */
static int (*volatile sleeper)(useconds_t) = usleep;
FRAME void to_own(void)
{
    lookup(5000);
}
FRAME int to_library(void)
{
    return usleep(5000);
}
FRAME int to_pointer(void)
{
    return sleeper(5000);
}
FRAME void to_either(int is_direct)
{
    is_direct ? lookup(0) : (void)sleeper(5000);
}

static void make_tail_calls(void)
{
    static void (*volatile handlers[])(int) = {to_either, lookup};
    to_own();
    to_library();
    to_pointer();
    to_either(1);
    /* The second returns in the very place where the first was last seen. */
    for (volatile int i = 0; i < 2; i++)
        handlers[i](0);
    sink++;
}

INLINED void always_inlined(void)
{
    sink++;
}
static inline void sometimes_inlined(void)
{
    sink += 2;
}
static void (*volatile out_of_line)(void) = sometimes_inlined;

int main(int argc, char **argv)
{
    const int count = argc > 2 ? atoi(argv[2]) : 1000;
    pthread_t threads[4];
    for (int i = 0; IS("serve") && i < count; i++)
        serve(i); /* line: main */
    for (int i = 0; IS("many") && i < count; i++)
        lookup(0);
    while (IS("forever")) {
        lookup(1000);
        close(creat("running", 0600));
    }
    for (int i = 0; IS("threads") && i < 4; i++)
        pthread_create(&threads[i], NULL, run_thread, NULL);
    for (int i = 0; IS("threads") && i < 4; i++)
        pthread_join(threads[i], NULL);
    for (volatile int i = 0; IS("longjmp") && i < 10; i++) {
        if (!setjmp(escape))
            may_jump(i % 2);
        usleep(50000 * (i % 2));
    }
    if (IS("fibers"))
        switch_fibers();
    if (IS("tail"))
        make_tail_calls();
    always_inlined();
    sometimes_inlined();
    out_of_line();
    return 0;
}

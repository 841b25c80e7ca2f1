/* Stacks that are hard to unwind. Each runs under a thread name of its own. */
#include "spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MILLISECONDS
#define MILLISECONDS 60
#endif

int call_without_rules(void (*function)(void));

FRAME static void work(void)
{
    SPIN(MILLISECONDS);
}

FRAME static void handler(int number)
{
    work();
    sink += number;
}

FRAME static void interrupted(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    sink++;
}

FRAME static void ask_time(void)
{
    struct timespec now;
    REPEAT(MILLISECONDS, clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
}

FRAME static void copy(void)
{
    static char from[4096], to[4096];
    static void *(*volatile copier)(void *, const void *, size_t) = memcpy;
    REPEAT(MILLISECONDS, copier(to, from, sizeof to));
}

FRAME static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        work();
    sink++;
}

FRAME static void realigned(int size)
{
    volatile char aligned[64] __attribute__((aligned(64))), varying[size];
    work();
    aligned[0] = varying[0] = 1;
}

FRAME static void *in_thread(void *unused)
{
    work();
    return unused;
}

/* On s390x, the kernel cannot copy a page of a child's stack until the child has touched it. */
FRAME static void in_child(char **top)
{
    for (volatile char *at = __builtin_frame_address(0); at <= (char *)top; at++)
        sink += *at;
    prctl(PR_SET_NAME, "child");
    work();
    _exit(0);
}

FRAME static void use_library(const char *path, const char *function)
{
    void *library = dlopen(path, RTLD_NOW);
    ((int (*)(void (*)(void)))dlsym(library, function))(work);
    dlclose(library);
}

#define RUN(name, statement) (prctl(PR_SET_NAME, name), statement)

int main(int argc, char **argv)
{
    pthread_t thread;
    RUN("signal", interrupted());
    RUN("vdso", ask_time());
    RUN("assembly", copy());
    RUN("deep", descend(300));
    RUN("realigned", realigned(argc));
    RUN("no-rules", call_without_rules(work));
    RUN("north", use_library(argv[1], "north"));
    RUN("south", use_library(argv[2], "south"));
    RUN("thread", pthread_create(&thread, NULL, in_thread, NULL));
    pthread_join(thread, NULL);
    if (RUN("forking", fork()) == 0)
        in_child(argv);
    wait(NULL);
    return 0;
}

/*
 * `churn COUNT` has a thread and a forked child ask for their process group. It then starts so many
 * more of each, which ask for their parent's id, and maps code twenty times as often. It pauses
 * after each part, as a flight recorder drops nothing that is very recent.
 */
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void *ask(void *name)
{
    prctl(PR_SET_NAME, name);
    syscall(SYS_getpgid, 0);
    return NULL;
}

FRAME static void *pass_by(void *unused)
{
    syscall(SYS_getppid);
    return unused;
}

static void start_both(void *(*work)(void *))
{
    static char thread_name[] = "thread", child_name[] = "child";
    pthread_t thread;
    pthread_create(&thread, NULL, work, thread_name);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(work(child_name) != NULL);
    wait(NULL);
}

static void map_code(int times)
{
    while (times--)
        munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

int main(int count, char **words)
{
    start_both(ask);
    usleep(300000);
    for (long i = count > 1 ? atol(words[1]) : 0; i > 0; i--) {
        start_both(pass_by);
        map_code(20);
    }
    usleep(300000);
}

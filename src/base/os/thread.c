#include "base/os/thread.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NAME_SIZE = 16 };

#define NAME_FORMAT "perch:%d"

int thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
    char name[NAME_SIZE], own_name[NAME_SIZE];
    g_snprintf(name, sizeof name, NAME_FORMAT, getpid());
    sigset_t all, blocked;
    sigfillset(&all);
    /* A blocked fault signal is fatal even if it has a handler: see file_survive_truncation. */
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    /* A new thread inherits its creator's name and mask, so it has both from the start. */
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, name);
    pthread_sigmask(SIG_BLOCK, &all, &blocked);
    const int cause = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_NAME, own_name);
    return cause;
}

void thread_allow_broken_pipe(void)
{
    sigset_t broken;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_UNBLOCK, &broken, NULL);
}

void thread_allow_signals(G_GNUC_UNUSED void *context)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

char *thread_exclusion_filter(void)
{
    return g_strdup_printf("common_pid != %d && COMM != \"" NAME_FORMAT "\"", getpid(), getpid());
}

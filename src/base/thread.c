#include "base/thread.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NAME_SIZE = 16 };

#define NAME_FORMAT "perch:%d"

/* A fault that is blocked kills the process, whatever its handler: see file_survive_truncation. */
void thread_fill_signals(sigset_t *signals)
{
    sigfillset(signals);
    sigdelset(signals, SIGBUS);
    sigdelset(signals, SIGSEGV);
}

int thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
    char name[NAME_SIZE], own_name[NAME_SIZE];
    g_snprintf(name, sizeof name, NAME_FORMAT, getpid());
    sigset_t all, blocked;
    thread_fill_signals(&all);
    /* It is born with both, so it is never seen without them. */
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, name);
    pthread_sigmask(SIG_BLOCK, &all, &blocked);
    const int cause = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_NAME, own_name);
    return cause;
}

char *thread_exclusion_filter(void)
{
    return g_strdup_printf("common_pid != %d && COMM != \"" NAME_FORMAT "\"", getpid(), getpid());
}

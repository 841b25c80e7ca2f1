#include "kernel/target/signals.h"

#include "base/file/file.h"

#include <errno.h>
#include <sys/signalfd.h>

bool signals_hold(Signals *signals, GError **error)
{
    const int always[] = {SIGCHLD, SIGINT, SIGTERM, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        sigaddset(&held, always[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&held, SIGHUP);
    signals->fd = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->fd < 0)
        return fail(error, error_kind(errno), "cannot wait for signals: %s", g_strerror(errno));
    pthread_sigmask(SIG_BLOCK, &held, &signals->blocked_before);
    return true;
}

PendingSignals signals_take(const Signals *signals)
{
    PendingSignals pending = {0};
    struct signalfd_siginfo signal;
    while (read(signals->fd, &signal, sizeof signal) == sizeof signal) {
        pending.to_stop |=
            signal.ssi_signo == SIGINT || signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGHUP;
        pending.is_from_terminal |= signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL;
        pending.to_snapshot |= signal.ssi_signo == SIGUSR2;
    }
    return pending;
}

void signals_release(Signals *signals)
{
    if (signals->fd < 0)
        return;
    signals_take(signals);
    fd_close(&signals->fd);
    pthread_sigmask(SIG_SETMASK, &signals->blocked_before, NULL);
}

static void do_nothing(G_GNUC_UNUSED int signal)
{
}

void signals_survive_repeat(void)
{
    const int stops[] = {SIGINT, SIGTERM};
    const struct sigaction once = {.sa_handler = do_nothing, .sa_flags = SA_RESETHAND | SA_RESTART};
    struct sigaction before;
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(stops[i], &once, NULL);
}

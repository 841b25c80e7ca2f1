/* The signals that control a measurement, as a descriptor to poll. */
#pragma once

#include "base/types.h"

#include <signal.h>

typedef struct {
    int fd;
    sigset_t blocked_before;
} Signals;

typedef struct {
    bool to_stop, to_snapshot;
    bool is_from_terminal; /* Ctrl-C, which the workload has received too */
} PendingSignals;

/* Blocks the signals until they are taken. A failed write then gives an error, not SIGPIPE or
 * SIGXFSZ. */
bool signals_hold(Signals *signals, GError **error);
PendingSignals signals_take(const Signals *signals);
/* Discards the pending signals, and restores the signal mask. */
void signals_release(Signals *signals);

/* timeout(1) sends its signal twice, and the second may come after signals_release. This lets one
 * such pass, for a command that has yet to print its result. */
void signals_survive_repeat(void);

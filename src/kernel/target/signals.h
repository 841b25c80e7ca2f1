/* The signals that steer a measurement, as something to poll. */
#pragma once

#include "base/types.h"

#include <signal.h>

typedef struct {
    int fd;
    sigset_t blocked_before;
} Signals;

typedef struct {
    bool to_stop, to_snapshot;
    bool is_from_terminal; /* Ctrl-C, which the command has had too */
} PendingSignals;

/* From here on, they wait to be taken, and a failed write gives an error rather than a signal. */
bool signals_hold(Signals *signals, GError **error);
PendingSignals signals_take(const Signals *signals);
/* Forgets those that are waiting, and lets those that follow act as usual. */
void signals_release(Signals *signals);

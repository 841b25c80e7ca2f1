/* The commands that talk to a running daemon. `base` is its folder. */
#pragma once

#include "cli/command.h"

typedef struct {
    Invocation *invocation;
    const char *base;
    const char *session;   /* NULL for all */
    const char *separator; /* NULL for the list that people read */
} DaemonClient;

typedef bool ClientCommand(const DaemonClient *client, GError **error);

ClientCommand daemon_list, daemon_stop, daemon_signal, daemon_ping;

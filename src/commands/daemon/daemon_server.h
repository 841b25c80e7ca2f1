/* The daemon itself: it keeps the sessions as the configuration has them, and answers clients. */
#pragma once

#include "commands/daemon/daemon_base.h"
#include "commands/daemon/daemon_config.h"

typedef struct {
    DaemonBase *base;
    const GPtrArray *config_paths;
    const DaemonConfig *config; /* as it was at the start */
    int watch;                  /* of daemon_config_watch */
} ServerRequest;

/* Returns once it has been told to stop and its sessions have ended, with the base closed. */
bool daemon_serve(const ServerRequest *request, GError **error);

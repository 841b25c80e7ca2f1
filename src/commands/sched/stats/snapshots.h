/* Takes snapshots of the running kernel's /proc/schedstat. */
#pragma once

#include "kernel/target/measurement.h"

/* Returns a snapshot from before the command and one from after it; with no command, from after
 * Ctrl-C. The kernel collects the statistics meanwhile. `status` is the command's. */
GArray *snapshots_take(char *const *command, MessageFunction *warn, int *status, GError **error);

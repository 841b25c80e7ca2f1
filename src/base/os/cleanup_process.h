/* A detached process that cleans up after perch, however perch ends. Signals to perch's process
 * group do not reach it. */
#pragma once

#include "base/types.h"

/* Returns a socket, or -1. When the socket is closed, as it is when perch exits, the process runs
 * `work`. That must not call GLib, whose locks may have been held at the fork. The process inherits
 * only the descriptors in `kept`, an array of int. */
int cleanup_process_start(const char *name, const GArray *kept, void (*work)(const void *context),
                          const void *context);
/* Has the process run its work now, and waits until it has. The socket is still to be closed. */
void cleanup_process_finish(int socket_fd);

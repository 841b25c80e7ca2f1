/* A process that tidies up after perch, however that ends. No one waits for it, and no signal that
 * is meant for perch's process group reaches it. */
#pragma once

#include "base/types.h"

/*
 * Returns a lifeline, or -1. Once that is closed, the orphan does `work`, which must avoid GLib,
 * whose locks it may find taken. Of the descriptors it has only those in `kept`, which are ints.
 */
int cleanup_process_start(const char *name, const GArray *kept, void (*work)(const void *context),
                          const void *context);

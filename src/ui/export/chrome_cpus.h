/* The CPU rows of a Chrome trace: a slice for each time that a task ran, and an arrow for each
 * wake-up. */
#pragma once

#include "ui/terminal.h"

/* Adds events to a JSON array. Returns how many bytes they took. */
u64 chrome_cpus_write(const GArray *slices, GString *out, Terminal *terminal);

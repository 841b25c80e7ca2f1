/* Finds the functions and system calls that --latency names. */
#pragma once

#include "commands/trace/latency/latency_probes.h"

/* Adds a TimedFunction for each that lists such as "parse,libc:malloc,syscall:read" stand for,
 * and adds their probes. Says which was taken where a name could mean two things. */
bool latency_names_add(const LatencyProbes *probes, const GPtrArray *lists, GPtrArray *functions,
                       MessageFunction *notify, GError **error);

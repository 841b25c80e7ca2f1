/* Synthesizes side-band records from /proc, for a process that was running before a recording or
 * one of its files began. */
#pragma once

#include "base/intern.h"
#include "perfdata/event.h"

#include <sys/types.h>

/* Appends the process's threads and mappings in the layout of `event`, unless it has exited.
 * `build_ids` avoids reading a file again for each process that maps it. */
void synthesize_process(pid_t pid, const Event *event, InternTable *build_ids, GByteArray *out);

/* The same without the mappings. Returns one of the threads that has not exited, or 0. */
pid_t synthesize_threads(pid_t pid, const Event *event, GByteArray *out);

/* Appends nothing unless the event records namespaces. */
void synthesize_namespaces(pid_t pid, pid_t tid, const Event *event, GByteArray *out);

InternTable *synthesize_build_ids_new(void);

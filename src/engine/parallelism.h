/* Follows which threads are on a CPU, to give each sample the number of them: its parallelism. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

/* Fails, with the remedy, unless the recording tells when its threads ran. */
bool parallelism_check(const Session *session, GError **error);

typedef struct RunningThreads RunningThreads;

/* For a recording that passes the check. It may read the file, so nothing else may have begun to.
 */
RunningThreads *running_threads_new(const Session *session);
void running_threads_free(RunningThreads *threads);

/* Takes every record, in time order, and fills in the parallelism of samples. */
void running_threads_follow(RunningThreads *threads, TimedRecord *timed);

/* --stat. The kernel writes a READ record when a thread that inherited an event exits, and none for
 * the thread that the event was opened on. That one's count is what remains of the total. */
#pragma once

#include "kernel/counters.h"

typedef struct ThreadCounts ThreadCounts;

/* Call it before the target's threads start any others. It borrows `counters`. */
ThreadCounts *thread_counts_new(const Counters *counters);
void thread_counts_free(ThreadCounts *counts);

/* Takes note of the READ records among these. */
void thread_counts_add(ThreadCounts *counts, Bytes records);

/* Appends READ records for the threads that the events were opened on. */
void thread_counts_finish(const ThreadCounts *counts, const GArray *threads, GByteArray *out);

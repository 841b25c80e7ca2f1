/* What the recorder and the kernel say of threads that stop and start, as turns for WaitTracker. */
#pragma once

#include "record/off_cpu/wait_tracker.h"

/* The recorder's notes, which go through the queue among the records and never reach a file. */

/* That the events were turned on for this thread, which may have been asleep for long. */
void switch_records_note_thread(GByteArray *out, pid_t pid, pid_t tid, u64 time);

/* That they were turned off, or that switches were lost, for at least that stretch of time. */
void switch_records_note_pause(GByteArray *out, u64 since, u64 until);

/* That the rings are about to be drained, so that time passes even while every thread sleeps. */
void switch_records_note_round(GByteArray *out, u64 time);

/* If the record is a note of a thread, gives that and the time. */
bool switch_records_is_thread_note(const Record *record, Sample *sample);

/* Adds the turn that any other record tells of. True if it has no further use. */
bool switch_records_handle(WaitTracker *waits, const Record *record, const Event *event,
                           bool is_off_cpu_event);

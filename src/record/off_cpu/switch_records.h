/* Converts the kernel's records and the recorder's notes about threads into changes for
 * WaitTracker. */
#pragma once

#include "record/off_cpu/wait_tracker.h"

/* Notes are records of the recorder's own, which go through the queue and never reach a file. */

/* The events were enabled for this thread, which may have been asleep for a long time. */
void switch_records_note_thread(GByteArray *out, pid_t pid, pid_t tid, u64 time);

/* The events were disabled, or switches were lost, for at least this interval. */
void switch_records_note_pause(GByteArray *out, u64 since, u64 until);

/* A round begins. This advances the time even while every thread sleeps. */
void switch_records_note_round(GByteArray *out, u64 time);

/* If the record is a thread note, fills in the sample's thread and time. */
bool switch_records_is_thread_note(const Record *record, Sample *sample);

/* Adds the change that any other record reports. True if the record is not to be written. */
bool switch_records_handle(WaitTracker *waits, const Record *record, const Event *event,
                           bool is_off_cpu_event);

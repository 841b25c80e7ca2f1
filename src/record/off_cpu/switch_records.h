/* Converts the kernel's records and the recorder's notes about threads into changes for
 * WaitTracker. */
#pragma once

#include "record/off_cpu/wait_tracker.h"

/* Notes are records of the recorder's own, which go through the queue and never reach a file. */
enum {
    /* The events were enabled for a thread, which may have been asleep for a long time. */
    NOTE_OF_THREAD = 1 << 20,
    /* The events were disabled, or switches were lost, for at least the note's period. */
    NOTE_OF_PAUSE,
    /* A round begins. This advances the time even while every thread sleeps. */
    NOTE_OF_ROUND,
};

/* A note holds a sample's thread, time and period. */
void switch_note_pack(GByteArray *out, u32 type, const Sample *content);
Sample switch_note_read(const Record *note);

/* Adds the change that any record but a NOTE_OF_THREAD reports. True if the record is not to be
 * written. */
bool switch_records_handle(WaitTracker *waits, const Record *record, const Event *event,
                           bool is_off_cpu_event);

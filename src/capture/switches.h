/* What the recorder and the kernel say of threads that stop and start running, as turns for Waits.
 */
#pragma once

#include "capture/waits.h"
#include "unwind/arch.h"

/* The recorder's notes, which go through the queue among the records and never reach a file. */
enum { NOTE_OF_THREAD = 1 << 20, NOTE_OF_PAUSE };

/* That the events were turned on for this thread, which may have been asleep for long. */
void switches_note_thread(GByteArray *out, pid_t pid, pid_t tid, u64 time);
void switches_note_pause(GByteArray *out, u64 time);

/* The sample that such a note stands for. False if it is of a thread that is not asleep. If its
 * stack can be read, the sample has it, in `*copy`, with `registers` for the two that are known. */
bool switches_read_note(const Record *note, const Arch *arch, Sample *sample, u64 registers[2],
                        GBytes **copy);

/* Of a SWITCH record. */
TurnKind switches_kind(const Record *record);

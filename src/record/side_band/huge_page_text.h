/* Finds code that a loader has copied over its own file mapping, to have it in huge pages. */
#pragma once

#include "perfdata/event.h"

/* Appends an mmap record with that time for each range of the process's memory that lies where a
 * file's code would, and equals it byte for byte. False if there are none. */
bool huge_page_text_synthesize(pid_t pid, const Event *event, u64 time, GByteArray *out);

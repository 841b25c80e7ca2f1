/*
 * The kernel fetches a probe's bit-field only as unsigned. So a signed one is followed by another
 * argument, whose name says how many bits it has. That gets into every recording with the format.
 */
#pragma once

#include "events/tracepoint/trace_field.h"

/* Such a name. `number` makes it unique in its event. */
char *signed_bits_mark(u32 bits, u32 number);

/* If `name` is one, makes the last of the TraceFields signed, and returns true. */
bool signed_bits_apply(const char *name, GArray *fields);

/* If so, the kernel's way to print the event is wrong. */
bool signed_bits_are_in(const GArray *fields);

/* The kernel fetches a probe's bit-field only as unsigned. So perch follows a signed bit-field with
 * a marker argument, whose name gives the number of bits. The marker reaches every recording as a
 * part of the tracepoint's format. */
#pragma once

#include "events/tracepoint/trace_field.h"

/* The name of a marker. `number` makes it unique in its event. */
char *signed_bits_mark(u32 bits, u32 number);

/* If `name` is a marker's, makes the last of the TraceFields signed, and returns true. */
bool signed_bits_apply(const char *name, GArray *fields);

/* Whether any field was marked. The kernel's print format then shows that field wrongly. */
bool signed_bits_are_in(const GArray *fields);

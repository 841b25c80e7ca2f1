/* The kernel fetches a probe's bit-field only as unsigned. So perch follows a signed bit-field with
 * a marker argument, whose name gives the number of bits. The marker reaches every recording as a
 * part of the tracepoint's format. */
#pragma once

#include "base/types.h"

#define SIGNED_BITS_PREFIX "__signed_"

/* The name of a marker. `number` makes it unique in its event. */
static inline char *signed_bits_mark(u32 bits, u32 number)
{
    return g_strdup_printf(SIGNED_BITS_PREFIX "%u_bits_%u", bits, number);
}

/* What every event of a Chrome trace starts with. */
#pragma once

#include "base/text.h"

enum { US_DECIMALS = 3 };

/* The caller writes the time next. `out` ends in the array's opening bracket until the first event
 * is written. */
static inline void chrome_event_begin(GString *out, char phase, i64 pid, i64 tid)
{
    text_add(out, out->len && out->str[out->len - 1] == '[' ? "\n{\"ph\":\"" : ",\n{\"ph\":\"");
    text_char(out, phase);
    text_add(out, "\",\"pid\":");
    text_signed(out, pid, 0);
    text_add(out, ",\"tid\":");
    text_signed(out, tid, 0);
    text_add(out, ",\"ts\":");
}

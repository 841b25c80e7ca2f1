/* When -D turns the events on and off. */
#pragma once

#include "base/types.h"

enum { MOST_TOGGLES = 64 };

/* Zeroed, the events are on from the start. */
typedef struct {
    bool starts_off;
    unsigned toggle_count;
    u64 toggles[MOST_TOGGLES]; /* nanoseconds from the start: on, off, on ... */
} Delay;

/* Milliseconds: "500", "-1" for until an order comes, or ranges such as "10-20,30-40". */
bool delay_parse(const char *text, Delay *delay, GError **error);

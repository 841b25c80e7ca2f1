/* The spans that --time picks: "1234.5,1235 1240,", or "10%/2,50%-60%" of the recording. */
#pragma once

#include "format/header.h"

typedef struct {
    u64 first, last; /* both inside */
} TimeRange;

/* Returns TimeRanges. */
GArray *time_ranges_parse(const char *text, const Header *header, GError **error);

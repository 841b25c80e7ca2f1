/* What trace's lines show, and how. */
#pragma once

#include "base/types.h"

typedef struct {
    bool shows_time, shows_full_time, shows_cpu, shows_duration, shows_comm;
    bool shows_names, shows_zeros, shows_prefixes; /* of arguments, and of constants */
    bool shows_numbers;                            /* in place of flags and constants */
    bool shows_contents;
    bool shows_binaries; /* of the instructions that fault */
    bool uses_print_format, lists_bitmasks;
    u64 call_width;
    u64 most_frames; /* 0: no limit */
} LineLayout;

#define LINE_LAYOUT_DEFAULTS                                                                 \
    {                                                                                        \
        .shows_time = true, .shows_duration = true, .shows_comm = true, .shows_names = true, \
        .shows_contents = true, .call_width = 70                                             \
    }

/* Without names, only its position tells which argument is which. */
static inline bool layout_keeps_zeros(const LineLayout *layout)
{
    return layout->shows_zeros || !layout->shows_names;
}

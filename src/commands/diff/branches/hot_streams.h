/* The hottest sequences of branches in two recordings: diff --stream. A stream is the history of a
 * sample, as source lines, so that it is the same in both builds. */
#pragma once

#include "commands/diff/diff_table.h"

enum { OLD_AND_NEW = 2 };

typedef struct {
    const char *lines; /* each ends with a newline; the newest first */
    struct StreamSide {
        u64 samples, period;
        Mean cycles; /* of a branch */
        bool is_hot; /* among the recording's hottest */
    } of[OLD_AND_NEW];
} HotStream;

/* A HotStream for each that is among the `most` hottest of either recording, hottest first. */
GArray *hot_streams_find(const Comparison *comparison, const ComparedEvent *compared, guint most,
                         Arena *arena);

void hot_streams_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal);

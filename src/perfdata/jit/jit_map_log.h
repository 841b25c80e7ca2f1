/* The recorder's log of a JIT's perf map. A map has no times, so the log records when each part was
 * appended. */
#pragma once

#include "base/cursor.h"

enum {
    MAP_LOG_REWRITTEN = 1 << 0, /* the map was written over, and this is its start */
    MAP_LOG_STALE = 1 << 1,     /* these lines are from before the process started */
    MAP_LOG_MID_LINE = 1 << 2,  /* the map once ended in half a line, so its writer buffers */
    MAP_LOG_UNTERMINATED =
        1 << 3, /* a last line without its newline; a later entry repeats it in full */
    MAP_LOG_EXITED = 1 << 4,
    MAP_LOG_REPLACED = 1 << 5,   /* the lines are "START SIZE -", where code was written over */
    MAP_LOG_UNWATCHED = 1 << 6,  /* some code could not be watched for overwrites */
    MAP_LOG_SUPERSEDED = 1 << 7, /* the pid's next process wrote over any lines not yet read */
};

typedef struct {
    u64 after, by; /* the text was written between these monotonic times */
    u32 flags;
    Bytes text; /* whole lines; may be empty */
} MapLogEntry;

/* What a log starts with. */
Bytes map_log_magic(void);
/* Appends what comes before an entry's text. */
void map_log_pack_header(GByteArray *out, const MapLogEntry *entry);

/* False if the bytes are not a log. */
bool map_log_open(Cursor *entries, Bytes bytes);
/* False, with the cursor unmoved, at the end or at an entry that is not whole. */
bool map_log_next(Cursor *entries, MapLogEntry *entry);

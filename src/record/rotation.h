/* --switch-output: when a recording continues in a new file, and what happens to the old files. */
#pragma once

#include "base/types.h"

typedef struct {
    bool on_signal;
    u64 size, interval; /* in bytes and nanoseconds; 0: no such trigger */
    u64 most_files;     /* 0: all are kept */
} RotationOptions;

/* "signal", a size, a time, or several with commas between. NULL is "signal". */
bool rotation_parse(const char *text, RotationOptions *options, GError **error);

static inline bool rotation_is_on(const RotationOptions *options)
{
    return options->on_signal || options->size || options->interval;
}

/* Starts zeroed. */
typedef struct {
    GQueue kept; /* paths, oldest first */
    i64 last_stamp;
} Rotation;

/* Renames a finished file to PATH.TIMESTAMP, and removes the oldest beyond `most_files`. Returns
 * the new name, which the Rotation owns. */
const char *rotation_retire(Rotation *rotation, const char *path, u64 most_files, GError **error);
void rotation_clear(Rotation *rotation);

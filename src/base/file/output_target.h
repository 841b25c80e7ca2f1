/* Decides whether an output may replace the file that is already at its path. */
#pragma once

#include "base/error.h"

/* A kind of output file, and how to recognise an earlier file of that kind. */
typedef struct {
    const char *name; /* as in "main.c is not a recording"; NULL if it replaces nothing */
    /* A file is of this kind if its start matches the regular expression, and the function agrees.
     * Either may be NULL. */
    const char *start;
    bool (*recognises)(const char *path);
    bool is_public; /* it reveals nothing about any process, so its mode is left to the umask */
    bool keeps_old; /* the file that it replaces becomes NAME.old */
} OutputKind;

typedef enum {
    OUTPUT_CLOBBERS = 1 << 0, /* it may replace a file of any kind */
    OUTPUT_APPENDS = 1 << 1,
    /* It is published early, and written to afterwards. Unless its kind keeps the old file, nothing
     * may be written before. */
    OUTPUT_GROWS = 1 << 2,
} OutputFlags;

/* The descriptor that a name such as /dev/stdout or /dev/fd/5 stands for; -1 for other names. */
int output_target_descriptor(const char *path);
/* Follows symbolic links, but refuses another user's. The last link may dangle. */
char *output_target_resolve(const char *path, GError **error);
/* Fails if publishing would destroy a file of another kind. `path` has been resolved. */
bool output_target_check(const char *path, const OutputKind *kind, OutputFlags flags,
                         GError **error);

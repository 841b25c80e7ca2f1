/* `archive --unpack`: the builds go into the cache, and the recording into the current folder. */
#pragma once

#include "cli/command.h"

typedef struct {
    const char *path;   /* NULL: the one archive that is in the current folder */
    const char *output; /* for the recording; NULL: its name in the archive */
    bool force;
} UnpackOptions;

bool archive_unpack(Invocation *invocation, const UnpackOptions *options, GError **error);

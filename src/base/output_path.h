/* Where output is to go. In a shared folder, another user may have left a link or a FIFO there. */
#pragma once

#include "base/error.h"

/* Refuses such a link or FIFO. */
bool output_path_check(const char *path, GError **error);
/* Checks, and opens for writing, with more of open's flags; -1 on failure. */
int output_path_open(const char *path, int flags, GError **error);
/* The file to replace, which is never a link of the caller's. NULL if that leads nowhere. */
char *output_path_resolve(const char *path);

/* What is at an output's name already, and whether it may be replaced. For output_file only. */
#pragma once

#include "base/file/output_file.h"

/* The descriptor that a name such as /dev/stdout or /dev/fd/5 stands for; -1 for other names. */
int output_target_descriptor(const char *path);
/* Follows links, but none of another user's. The last may lead to nothing yet. */
char *output_target_resolve(const char *path, GError **error);
/* Fails if publishing would destroy a file of another kind. `path` has been resolved. */
bool output_target_check(const char *path, const OutputKind *kind, OutputFlags flags,
                         GError **error);

/* A program and its libraries, in which to look for functions. Each is opened when first needed. */
#pragma once

#include "probe/target.h"

#include <sys/types.h>

typedef struct LoadedFiles LoadedFiles;

/* The files that a running process has mapped, or with a `pid` of 0, those that `program` would
 * load as it starts. `program` may be NULL. */
LoadedFiles *loaded_files_new(const char *program, pid_t pid);
void loaded_files_free(LoadedFiles *files);

/* NULL if there is no program, or it is a script. */
const ProbeTarget *loaded_files_program(LoadedFiles *files);
/* NULL after the last. These are opened without their inlined copies, which is much faster. */
const ProbeTarget *loaded_files_library(LoadedFiles *files, guint number);
/* The paths of the program and of all its libraries, none of which is opened for this. */
GPtrArray *loaded_files_paths(LoadedFiles *files);
/* The path of the library or the program with a name such as "libc" or "libc.so.6"; or NULL. */
const char *loaded_files_find(LoadedFiles *files, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadedFiles, loaded_files_free)

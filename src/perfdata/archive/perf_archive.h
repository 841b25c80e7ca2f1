/* An archive of a recording and the files that name it: a tar, laid out like the build-id cache. */
#pragma once

#include "base/error.h"
#include "perfdata/archive/cached_file.h"

/* The end of `name` chooses the compression. `files` are KeptFiles. */
bool bundle_write(int fd, const char *name, int recording, const GArray *files, GError **error);

typedef struct Bundle Bundle;

/* Whether the file starts as an archive does. */
bool bundle_is_at(const char *path);

/* Whether its first member is a recording, or a build as in perf's archives. */
bool bundle_holds_recording(const char *path);

/* Unpacks it into temporary files that have no names, and so go when perch does. */
Bundle *bundle_open(const char *path, GError **error);
void bundle_free(Bundle *bundle);

/* A descriptor, which stays the bundle's. */
int bundle_recording(const Bundle *bundle);

/* NULL if it is not there, or if `bundle` is NULL. */
GBytes *bundle_find(const Bundle *bundle, const BuildId *id, const char *item);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

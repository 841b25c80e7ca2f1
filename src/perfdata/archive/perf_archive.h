/* An archive of a recording and the binaries that it needs: a tar, laid out like the build-id
 * cache. */
#pragma once

#include "base/error.h"
#include "perfdata/archive/cached_file.h"

/* The end of `name` chooses the compression. `files` are CachedFiles. */
bool perf_archive_write(int fd, const char *name, int recording, const GArray *files,
                        GError **error);

typedef struct PerfArchive PerfArchive;

/* Whether the file starts as an archive does. */
bool perf_archive_is_at(const char *path);

/* Whether the first member is a recording, or is under .build-id/ as in perf's archives. */
bool perf_archive_holds_recording(const char *path);

/* Unpacks an archive into unlinked temporary files, which vanish when perch exits. */
PerfArchive *perf_archive_open(const char *path, GError **error);
void perf_archive_free(PerfArchive *archive);

/* A descriptor of the recording. The archive owns it. */
int perf_archive_recording(const PerfArchive *archive);

/* NULL if it is not there, or if `archive` is NULL. */
GBytes *perf_archive_find(const PerfArchive *archive, const BuildId *id, const char *item);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfArchive, perf_archive_free)

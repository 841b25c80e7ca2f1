/* All that an archive holds, for unpacking it. */
#pragma once

#include "perfdata/archive/perf_archive.h"

/* As perf_archive_open, but the archive need not have a recording, as perf's usually do not. */
PerfArchive *perf_archive_open_any(const char *path, GError **error);

/* NULL if there is none. Its name has no folder. */
GBytes *perf_archive_map_recording(const PerfArchive *archive, const char **name);

typedef bool CachedFileVisitor(void *context, const CachedFile *file, GError **error);

/* Visits the file of each build, until the visitor fails. The names and items are untrusted. */
bool perf_archive_visit(const PerfArchive *archive, CachedFileVisitor *visit, void *context,
                        GError **error);

/* From hexadecimal digits; empty if the text is anything else. */
BuildId build_id_parse(const char *text, size_t length);

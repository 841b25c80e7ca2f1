/* The daemon's part of perf's configuration: daemon.base, and session-NAME.run. */
#pragma once

#include "base/error.h"

typedef struct {
    char *name;
    char *run; /* record's arguments, as one line */
} SessionConfig;

typedef struct {
    char *base;       /* NULL if it is not set */
    GArray *sessions; /* SessionConfig, in the files' order */
} DaemonConfig;

/* The absolute paths of the files: `given`, which must exist, or with NULL the usual ones. */
GPtrArray *daemon_config_paths(const char *given, GError **error);

/* A mistake anywhere is an error, as skipping a line could stop a session. Clear the result even
 * then. Without `wants_sessions`, only the base is read, so that a daemon can always be reached. */
bool daemon_config_read(DaemonConfig *config, const GPtrArray *paths, bool wants_sessions,
                        GError **error);
void daemon_config_clear(DaemonConfig *config);

/* Returns an inotify descriptor for the files' folders, as editors replace a file; or -1. */
int daemon_config_watch(const GPtrArray *paths, GError **error);
/* Takes the descriptor's events, and says whether any was about one of the files. */
bool daemon_config_has_changed(int watch, const GPtrArray *paths);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonConfig, daemon_config_clear)

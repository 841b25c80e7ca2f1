/* Reads and edits perf's configuration files, which have git's syntax. */
#pragma once

#include "base/error.h"

enum { LARGEST_CONFIG = 1 << 20 };

typedef struct {
    char *key;   /* "section.name", in lower case; "section." for a section's heading */
    char *value; /* NULL for a heading */
    unsigned line;
    size_t start, value_end, line_end; /* in the text */
} ConfigEntry;

typedef struct {
    char *path;
    GString *text;
    GArray *entries;
    unsigned bad_line; /* the first that was skipped; 0 if none */
} ConfigFile;

/* A missing file reads as empty. */
ConfigFile *config_file_read(const char *path, GError **error);
void config_file_free(ConfigFile *file);

/* The last entry with that key, ignoring case; or NULL. */
const ConfigEntry *config_file_find(const ConfigFile *file, const char *key);

/* Sets one key in the text, and leaves the rest of the text unchanged. After a failure, do not
 * write the file. */
bool config_file_set(ConfigFile *file, const char *key, const char *value, GError **error);
bool config_file_write(const ConfigFile *file, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigFile, config_file_free)

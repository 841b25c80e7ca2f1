/* Files under /sys, or under $SYSFS_PATH, which lets a synthetic tree describe another machine. */
#pragma once

#include "base/types.h"

/* Each takes a path under that root, as for printf. */

/* NULL if there is no such file. */
char *sysfs_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
GPtrArray *sysfs_list(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define sysfs_number(otherwise, ...) sysfs_parse_number(sysfs_text(__VA_ARGS__), otherwise)
/* A list of CPUs, as cpu_list_parse returns it; or NULL. */
#define sysfs_cpus(...) sysfs_parse_cpus(sysfs_text(__VA_ARGS__))

/* Writes to a file that exists. On failure, errno says why. */
bool sysfs_write(const char *path, const char *text);

/* These free `text`, which may be NULL. */
i64 sysfs_parse_number(char *text, i64 otherwise);
GArray *sysfs_parse_cpus(char *text);

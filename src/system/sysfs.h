/* Files under /sys, or under $SYSFS_PATH, which lets a made-up tree describe another machine. */
#pragma once

#include "base/types.h"

/* NULL if there is no such file. */
char *sysfs_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
i64 sysfs_number(i64 otherwise, const char *format, ...) G_GNUC_PRINTF(2, 3);
GPtrArray *sysfs_list(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A file with a list of CPUs, as cpu_list_parse returns it; or NULL. */
GArray *sysfs_cpus(const char *format, ...) G_GNUC_PRINTF(1, 2);

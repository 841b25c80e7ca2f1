/* --vmlinux and --debuginfod: debug files that are cached after a recording, so that its readers
 * need neither option. Failing to cache one is only worth a warning. */
#pragma once

#include "base/error.h"

bool debug_files_check_vmlinux(const char *path, GError **error);
void debug_files_cache_vmlinux(const char *path, MessageFunction *warn);

/* Empty `urls` stand for DEBUGINFOD_URLS. */
bool debug_files_check_servers(const char *urls, GError **error);
/* `binaries` is from held_binaries_list_hit. Call it while no other thread reads the environment.
 */
void debug_files_fetch(GHashTable *binaries, const char *urls, MessageFunction *warn);

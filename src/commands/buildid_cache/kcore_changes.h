/* Adds and removes the cache's copies of kernels' code. */
#pragma once

#include "base/error.h"

/* A copy with the same kernel and the same modules at the same addresses is kept in place of a new
 * one, unless `replaces`: the kernel patches its own code, which nothing here can see. */
bool kcore_cache_add(const char *root, const char *kcore, bool replaces, MessageFunction *explain,
                     GError **error);
bool kcore_cache_purge(const char *root, MessageFunction *explain, GError **error);

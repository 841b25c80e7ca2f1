/* Adds and removes the cache's copies of kernels' code. */
#pragma once

#include "base/error.h"

/* Adds nothing if a copy has the same kernel and the same modules at the same addresses. */
bool kcore_cache_add(const char *root, const char *kcore, MessageFunction *explain, GError **error);
bool kcore_cache_purge(const char *root, MessageFunction *explain, GError **error);

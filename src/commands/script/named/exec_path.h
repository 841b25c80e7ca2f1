/* Where perf keeps its scripts and dlfilters. perch has none, but finds the user's there. */
#pragma once

#include "base/types.h"

/* The paths of `subfolder` that exist, in PERF_EXEC_PATH if that is set, and otherwise in the
 * folders that perf is installed in. */
GPtrArray *exec_path_folders(const char *subfolder);

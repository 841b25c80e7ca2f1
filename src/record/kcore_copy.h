/* --kcore: a copy of the running kernel's code, as it is after the kernel has patched itself. */
#pragma once

#include "base/error.h"

/* Adds KCORE_FOLDER to the folder, with the files kcore, kallsyms and modules. */
bool kcore_copy_write(const char *folder, GError **error);
/* Makes the folder `own` with those files, from a kcore that has the other two beside it. */
bool kcore_copy_write_from(const char *kcore, const char *own, GError **error);

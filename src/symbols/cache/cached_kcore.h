/* Copies of a kernel's code in the build-id cache. As in perf's, each is a folder
 * [kernel.kcore]/BUILD-ID/DATE with the files kcore, kallsyms and modules. */
#pragma once

#include "symbols/binary.h"

#define CACHED_KCORE_NAME "[kernel.kcore]"

/* The folders of a build's copies in which the kernel starts at that address, the newest last. */
GPtrArray *cached_kcore_folders(const char *root, const BuildId *id, u64 text_start);

/* The address of KERNEL_ANCHOR in the kallsyms of a folder; 0 if it is not there. */
u64 kcore_folder_text_start(const char *folder);

/* The kcore with the code that a recording's kernel ran: the recording's own, or else a cached one
 * from a boot with the same addresses. NULL if there is none. The path is interned. */
const char *kcore_copy_of(const Binary *binary);

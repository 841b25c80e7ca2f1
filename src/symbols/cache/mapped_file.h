/* Opens and holds the files that running processes have mapped. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"
#include "symbols/cache/file_version.h"

/* The exact file that a running process has mapped, even if it has moved; or NULL. */
ElfFile *mapped_file_open(const MmapRecord *mapping);

/* The file behind a descriptor, if it is the mapped one; or NULL. */
ElfFile *mapped_file_open_candidate(const MmapRecord *mapping, int candidate);

/* Takes over such a file, which may be NULL, and returns one that is safe to hold: a copy in
 * memory, if `allowance` has room for it. NULL if the file is being written. */
ElfFile *mapped_file_snapshot(ElfFile *file, const MmapRecord *mapping, u64 allowance);

/* The binary takes over the file. True if an earlier search for it had failed. */
bool binary_hold(const Binary *binary, ElfFile *file);
bool binary_is_held(const Binary *binary);
/* The size of the binary's copy in memory; 0 if the file is only held open. */
u64 binary_size_in_memory(const Binary *binary);
bool binary_is_too_large_to_hold(const Binary *binary);

/* Whether the file is only held open, and is so new that it may soon be rebuilt. */
bool binary_may_change(const Binary *binary);

/* If the binary's file has been deleted, takes it from the binaries of an earlier recording. */
void binary_inherit(const Binary *binary, const GPtrArray *earlier);

/* NULL unless the binary is a file without a build id. Only for the thread that holds files. */
FileVersions *binary_versions(const Binary *binary);

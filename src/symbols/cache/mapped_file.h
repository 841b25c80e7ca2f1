/* Taking hold of the files that running processes have mapped. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"
#include "symbols/cache/file_version.h"

/* The very file that a running process has mapped, wherever that is now; or NULL. */
ElfFile *mapped_file_open(const MmapRecord *mapping);

/* The file that a descriptor names, if it is that one; or NULL. */
ElfFile *mapped_file_open_candidate(const MmapRecord *mapping, int candidate);

/* Takes over such a file, which may be NULL, and returns one that is fit to hold: a copy in memory,
 * if `allowance` has room for it. NULL if it is being written. */
ElfFile *mapped_file_secure(ElfFile *file, const MmapRecord *mapping, u64 allowance);

/* Gives the binary that file, and takes it over. True if it had been found to have none. */
bool binary_hold(const Binary *binary, ElfFile *file);
bool binary_is_held(const Binary *binary);
/* How much its copy in memory takes; 0 if it is only held open. */
u64 binary_size_in_memory(const Binary *binary);
bool binary_is_too_large_to_hold(const Binary *binary);

/* Whether its file is only held open, and is so new that it may soon be built again. */
bool binary_may_change(const Binary *binary);

/* Gives it the file from among those of an earlier recording, if it has been deleted since. */
void binary_inherit(const Binary *binary, const GPtrArray *earlier);

/* NULL unless it is a file that has no build id. Only for the thread that holds files. */
FileVersions *binary_versions(const Binary *binary);

/* Whether it is an ELF file that is at hand. */
bool binary_has_file(const Binary *binary);

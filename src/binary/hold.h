/* Taking hold of the files that running processes have mapped. */
#pragma once

#include "binary/binary.h"
#include "binary/elf_file.h"
#include "format/record.h"

/* The very file that a running process has mapped, wherever that is now; or NULL. */
ElfFile *mapped_file_open(const MmapRecord *mapping);

/* Gives the binary that file, or with a `candidate` other than -1 that one, if it is the same. It
 * may be copied into memory, at the cost of `*allowance`. True if the binary had been found to have
 * none. */
bool binary_hold(const Binary *binary, const MmapRecord *mapping, int candidate, u64 *allowance);
bool binary_is_held(const Binary *binary);
/* How much its copy in memory takes; 0 if it is only held open. */
u64 binary_size_in_memory(const Binary *binary);
bool binary_is_too_large_to_hold(const Binary *binary);

/* Whether its file is only held open, and is so new that it may soon be built again. */
bool binary_may_change(const Binary *binary);

/* Gives it the file from among those of an earlier recording, if it has been deleted since. */
void binary_inherit(const Binary *binary, const GPtrArray *earlier);

/* For a held binary that has no build id: 0 if the mapping is of the same contents, and otherwise a
 * number that tells these from others that its inode has had. */
u32 binary_rewrite_mark(const Binary *binary, const MmapRecord *mapping);

/* Whether it is an ELF file that is at hand. */
bool binary_has_file(const Binary *binary);

/* Where functions start and end, by the FDEs of .eh_frame, which even a stripped file has. */
#pragma once

#include "base/ranges/file_range.h"
#include "symbols/elf/elf_layout.h"

/* Returns FileRanges, in order. */
GArray *eh_frame_functions(const ElfFile *file);

/* From the contents of .eh_frame_hdr and its address, that of .eh_frame; 0 if it does not say. */
u64 eh_frame_address(const ElfFile *file, Bytes header, u64 header_address);

/* Where functions start and end, by the FDEs of .eh_frame, which even a stripped file has. */
#pragma once

#include "base/ranges/file_range.h"
#include "symbols/elf/elf_layout.h"

/* Returns sorted FileRanges. */
GArray *eh_frame_functions(const ElfFile *file);

/* The address of .eh_frame, from the contents and address of .eh_frame_hdr; or 0. */
u64 eh_frame_address(const ElfFile *file, Bytes header, u64 header_address);

/* Gives libdw chosen sections, as an ELF file that exists only in memory. libdw then inflates
 * nothing unneeded and opens no other file, and can be given what it cannot find by itself: zstd
 * sections, and one unit's slices of a .dwp. */
#pragma once

#include "base/os/thread_pool.h"
#include "symbols/elf/elf_file.h"

#include <elfutils/libdw.h>

typedef enum {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_STR_OFFSETS,
    DWARF_RNGLISTS,
    DWARF_RANGES,
    DWARF_ADDR,
    DWARF_LINE_STR,
    DWARF_LINE,
    DWARF_LOC,
    DWARF_LOCLISTS,
    DWARF_FRAME,
    DWARF_SECTION_COUNT,
} DwarfSection;

typedef struct DwarfImageFile DwarfImageFile;

typedef struct {
    Bytes sections[DWARF_SECTION_COUNT]; /* filled by the caller, and not copied */
    DwarfImageFile *file;
    Elf *elf;
    Dwarf *dwarf;
    bool swap;
} DwarfImage;

/* Fills the sections before `end` from those in `file` whose names end in `suffix`. The pool, if
 * there is one, inflates them side by side. */
void dwarf_image_fill(DwarfImage *image, const ElfFile *file, DwarfSection end, const char *suffix,
                      Pool *pool);
/* `like` gives the word size, byte order and machine. */
bool dwarf_image_open(DwarfImage *image, const ElfFile *like);
void dwarf_image_clear(DwarfImage *image);

/* The body of a unit built with -gsplit-dwarf, which is in a .dwo file or a .dwp package. */
#pragma once

#include "symbols/dwarf/dwarf_image.h"
#include "symbols/search/binary_files.h"

typedef struct {
    DwarfImage image;
    ElfFile *own_file; /* NULL if the unit came from the package */
    Dwarf_Die root;
    Dwarf_Addr base; /* the skeleton's low_pc, which libdw cannot see from here */
    Dwarf_Half version;
} SplitUnit;

/* The .dwp beside a binary or its debug file, or NULL. */
ElfFile *split_package_open(BinaryFiles *files, const ElfFile *debug_file);

/* `main` holds the skeleton. NULL if no body with the skeleton's id is found. */
SplitUnit *split_unit_open(BinaryFiles *files, const DwarfImage *main, Dwarf_Die *skeleton,
                           const ElfFile *package, bool with_locations);
void split_unit_free(SplitUnit *unit);

/* Like dwarf_ranges, for a DIE of the unit. `unit` is NULL for a DIE of an ordinary unit. */
ptrdiff_t split_unit_ranges(const SplitUnit *unit, Dwarf_Die *entry, ptrdiff_t next,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
/* Likewise for dwarf_getlocations. */
ptrdiff_t split_unit_locations(const SplitUnit *unit, Dwarf_Attribute *location, ptrdiff_t next,
                               Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end,
                               Dwarf_Op **operations, size_t *count);

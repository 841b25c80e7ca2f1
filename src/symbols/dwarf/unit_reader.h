/* A libdw handle on a file's compilation units. libdw has no locks, so threads that read units at
 * once have a reader each. They share the sections. */
#pragma once

#include "symbols/dwarf/dwarf_image.h"

typedef struct {
    const ElfFile *file;
    DwarfImage main, shared;
    Dwarf_CU *last; /* libdw knows of all the units up to this one */
    u64 known_to, released_to;
} UnitReader;

/* `shared` is the file that dwz moved common DIEs to, or NULL. NULL if libdw refuses the file. */
UnitReader *unit_reader_new(const ElfFile *file, const ElfFile *shared, DwarfSection end,
                            Pool *pool);
void unit_reader_free(UnitReader *reader);

/* Offsets are those of units' headers in .debug_info. False if no unit is at `offset`. */
bool unit_reader_next(const UnitReader *reader, u64 offset, u64 *next);
/* False unless the unit is one that can have code. */
bool unit_reader_root(UnitReader *reader, u64 offset, Dwarf_Die *root, bool *is_skeleton);
/* Says that the unit has been read, so that a large file need not stay in memory. */
void unit_reader_release(const UnitReader *reader, u64 offset);

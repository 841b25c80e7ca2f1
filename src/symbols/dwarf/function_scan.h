/* Finds the functions of a unit that have code. Most of a unit's DIEs are types and declarations,
 * and stepping over those by their abbreviations is several times as fast as asking libdw. */
#pragma once

#include "symbols/dwarf/dwarf_image.h"

/* Returns the offsets of their DIEs, as u64, in order: of those that are inside nothing but
 * namespaces, or with `wants_nested` of all the others. A damaged unit gives those before the
 * damage. */
GArray *function_scan(const DwarfImage *image, Dwarf_Die *root, bool wants_nested);

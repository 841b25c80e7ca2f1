/* The names of C++ and Rust types, with their namespaces. A DIE does not lead to its parent, so a
 * unit is walked once, when the first of its types is named. */
#pragma once

#include "symbols/dwarf/debug_info.h"

typedef struct TypeNames TypeNames;

TypeNames *type_names_new(DebugInfo *info);
void type_names_free(TypeNames *names);

/* As "outer::inner", and not yet safe to print; NULL if the type has no name. */
const char *type_names_qualify(TypeNames *names, Dwarf_Die *type);

/* A C++ compiler describes a class only in the unit that has its virtual table or constructors.
 * Returns that description of a class that is only declared; or NULL. */
Dwarf_Die *type_names_find_definition(TypeNames *names, Dwarf_Die *declaration);

/* Likewise for a structure in C, where the name must be one structure's in the whole binary. This
 * reads every unit. */
Dwarf_Die *type_names_find_tag(TypeNames *names, Dwarf_Die *declaration);

/* Whether the DIE is from a unit in C, which has neither namespaces nor exceptions. */
bool die_is_in_c(Dwarf_Die *entry);

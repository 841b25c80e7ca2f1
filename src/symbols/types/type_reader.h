/* Reads TypeLayouts from DWARF. A type is read with all that it contains, but what its pointers
 * lead to only when that is asked for. */
#pragma once

#include "symbols/dwarf/debug_info.h"
#include "symbols/types/type_layout.h"

typedef struct TypeReader TypeReader;

TypeReader *type_reader_new(DebugInfo *info);
void type_reader_free(TypeReader *reader);

/* The type of a variable, or of a function's result. NULL for void. */
const TypeLayout *type_reader_type_of(TypeReader *reader, Dwarf_Die *entry);

/* What a pointer points at, or what a function returns. NULL for void. */
const TypeLayout *type_reader_target(TypeReader *reader, const TypeLayout *type);

/* With link-time optimisation, code reaches into structures that its own unit only declares.
 * Returns the definition of such a type, or else the type. It is slow the first time. */
const TypeLayout *type_reader_complete(TypeReader *reader, const TypeLayout *type);

/* Whether a typedef of that name has led to the type so far. */
bool type_reader_knows_alias(const TypeReader *reader, const TypeLayout *type, const char *name);

/* Finds the DIEs of global and static variables. It reads only as many units as it must. */
#pragma once

#include "symbols/dwarf/debug_info.h"

typedef struct VariableIndex VariableIndex;

VariableIndex *variable_index_new(DebugInfo *info);
void variable_index_free(VariableIndex *index);

/* NULL if the symbol has none. `user` is a unit whose code refers to it, or NULL. */
Dwarf_Die *variable_index_find(VariableIndex *index, const Symbol *symbol, DebugUnit *user);

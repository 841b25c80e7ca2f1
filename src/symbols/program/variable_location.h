/* Finds where a variable is at a site, from its DWARF location. */
#pragma once

#include "symbols/program/fetch_arg.h"
#include "symbols/program/statements.h"

/* Locates `size` bytes of the variable, from `offset` on. False unless they are all in one place
 * that the kernel can read. */
bool variable_location_find(Program *program, const CodeSite *site, Dwarf_Die *variable, u64 offset,
                            u64 size, FetchArg *arg);

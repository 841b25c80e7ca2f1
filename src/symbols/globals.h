/* A binary's variables, by address: their symbols, and from DWARF their members and elements. */
#pragma once

#include "symbols/binary.h"

typedef struct {
    const Symbol *symbol; /* NULL if no variable is there */
    u64 offset;           /* into it */
    bool is_inside;       /* the address is the binary's own, with or without a name */
} Global;

/*
 * `offset` is what the address would be in the file, if the mapping of the code went on that far.
 * The names are as "slots[].count" and "slots[3].count", and only for a variable.
 */
Global global_in_file(const Binary *binary, u64 offset, GString *name, GString *exact_name);
Global global_in_kernel(const Binary *binary, u64 address, GString *name, GString *exact_name);

/* Names a binary's global variables by address, and from DWARF their members and elements. */
#pragma once

#include "symbols/binary.h"

typedef struct {
    const Symbol *symbol; /* NULL if no variable is there */
    u64 offset;           /* into the variable */
    bool is_inside;       /* the address is within the binary, even if it has no name */
} Global;

/* `offset` is the file offset that the address would have if the code's mapping reached that far.
 * For a variable, writes names such as "slots[].count" and "slots[3].count". */
Global global_in_file(const Binary *binary, u64 offset, GString *name, GString *exact_name);
Global global_in_kernel(const Binary *binary, u64 address, GString *name, GString *exact_name);

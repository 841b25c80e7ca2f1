/* The type and the field that an instruction touches, from DWARF and the function's code. Any
 * thread may ask. A function is analysed once, when the first of its addresses is asked for. */
#pragma once

#include "symbols/binary.h"
#include "symbols/types/data_access.h"

/* The access of the instruction at an address, as the binary's symbols count addresses. */
DataAccess data_access_at(const Binary *binary, u64 address);

/* For a sample that was taken once an instruction had finished: that instruction's access, or if it
 * made none, the next one's. This is the rule of instructions/access_rule.h. */
DataAccess data_access_before(const Binary *binary, u64 address);

/* Whether `typed` names the type, or a typedef that the analysed code has for it. */
bool data_access_has_type(const Binary *binary, const DataAccess *access, const char *typed);

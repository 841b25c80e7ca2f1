/* 32-bit Arm's tables for exceptions, .ARM.exidx and .ARM.extab, as its EHABI defines them. */
#pragma once

#include "symbols/dwarf/cfi_row.h"

/* The rules of the function at an address, for which `rules` has room for 16. They hold only in
 * its body, as at a call. False if it has none, or if they are damaged or need a register's value
 * from the stack. */
bool arm_exidx_row(const ElfFile *file, u64 address, CfiRow *row, CfiRule *rules);

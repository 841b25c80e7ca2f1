/* Names PLT stubs. Linkers lay them out in different ways and orders, so each stub's instructions
 * are decoded to find the GOT slot that it jumps through. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* `named` is the file with the fullest symbols, perhaps `file` itself. */
void plt_add_symbols(SymbolTable *table, const ElfFile *file, const ElfFile *named);

/* Whether `address` is in a stub that has not yet touched the stack. */
bool plt_is_at_entry(const ElfFile *file, u64 address);
/* Whether the address is in a section of stubs. */
bool plt_has_address(const ElfFile *file, u64 address);

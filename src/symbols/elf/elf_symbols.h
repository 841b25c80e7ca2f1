/* Reads the symbols of an ELF file. Their names point into the file. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* An iterator over one symbol table section. */
typedef struct {
    Elf_Data *entries;
    Bytes names;
    size_t next; /* the index that elf_symbols_next will read */
    GElf_Sym entry;
    Bytes name; /* of `entry`; it ends at a NUL, or with the string table */
} ElfSymbols;

ElfSymbols elf_symbols_open(const ElfFile *file, const ElfSection *section);
/* .symtab, or .dynsym if the file is stripped. */
ElfSymbols elf_symbols_open_fullest(const ElfFile *file);
/* Sets `entry` and `name`. False past the last symbol. */
bool elf_symbols_next(ElfSymbols *symbols);

/* Its value, less the bit that marks a Thumb function. */
u64 elf_symbol_address(const ElfFile *file, const GElf_Sym *entry);

/* Adds the table of type SHT_SYMTAB or SHT_DYNSYM; false if the file has none. */
bool elf_symbols_add(SymbolTable *table, const ElfFile *file, u32 type);
bool elf_symbols_address_of(const ElfFile *file, const char *name, u64 *address);

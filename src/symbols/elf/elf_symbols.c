#include "symbols/elf/elf_symbols.h"

ElfSymbols elf_symbols_open(const ElfFile *file, const ElfSection *section)
{
    if (!section)
        return (ElfSymbols){0};
    return (ElfSymbols){
        .entries = elf_section_entries(file, section),
        .names = elf_section_read(file, elf_file_section_at(file, section->header.sh_link))};
}

ElfSymbols elf_symbols_open_fullest(const ElfFile *file)
{
    return elf_symbols_open(file, elf_file_section_of_type(file, SHT_SYMTAB)
                                      ?: elf_file_section_of_type(file, SHT_DYNSYM));
}

bool elf_symbols_next(ElfSymbols *symbols)
{
    if (!symbols->entries || symbols->next > INT_MAX ||
        !gelf_getsym(symbols->entries, (int)symbols->next++, &symbols->entry))
        return false;
    const size_t at = symbols->entry.st_name;
    symbols->name = at ? bytes_slice(symbols->names, at, symbols->names.size - at) : (Bytes){0};
    return true;
}

u64 elf_symbol_address(const ElfFile *file, const GElf_Sym *entry)
{
    const unsigned type = GELF_ST_TYPE(entry->st_info);
    const u64 thumb_bit =
        file->header.e_machine == EM_ARM && (type == STT_FUNC || type == STT_GNU_IFUNC);
    return entry->st_value & ~thumb_bit;
}

static bool names_something(const ElfFile *file, const GElf_Sym *entry, const ElfSection *section,
                            Bytes name)
{
    if (!name.size || !(section->header.sh_flags & SHF_ALLOC))
        return false;
    /* A module's sections all start at 0, and its mapping starts with .text. */
    if (file->header.e_type == ET_REL && !str_equal(section->name, ".text"))
        return false;
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
    case STT_OBJECT:
        return true;
    case STT_NOTYPE: /* assembly labels, but not "$x", RISC-V's ".L1" nor annobin's hidden ones */
        return section->header.sh_flags & SHF_EXECINSTR && name.data[0] != '$' &&
               !bytes_equal(bytes_slice(name, 0, 2), bytes_of(".L", 2)) &&
               GELF_ST_VISIBILITY(entry->st_other) != STV_HIDDEN;
    default:
        return false;
    }
}

static const ElfSection *section_of(const ElfFile *file, const GElf_Sym *entry)
{
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
        return NULL;
    return file->has_implied_sections ? elf_file_section_of_address(file, entry->st_value)
                                      : elf_file_section_at(file, entry->st_shndx);
}

bool elf_symbols_add(SymbolTable *table, const ElfFile *file, u32 type)
{
    ElfSymbols at = elf_symbols_open(file, elf_file_section_of_type(file, type));
    while (elf_symbols_next(&at)) {
        const ElfSection *section = section_of(file, &at.entry);
        if (!at.name.data || !section || !names_something(file, &at.entry, section, at.name))
            continue;
        u64 start = elf_symbol_address(file, &at.entry);
        u64 section_end = section->header.sh_addr + section->header.sh_size;
        unsigned binding = GELF_ST_BIND(at.entry.st_info);
        Symbol symbol = {
            .raw_name = at.name,
            .start = start,
            .size = at.entry.st_size ?: saturating_subtract(section_end, start),
            .rank = (at.entry.st_size ? RANK_SIZED : 0) | (binding == STB_WEAK     ? 0
                                                           : binding == STB_GLOBAL ? RANK_GLOBAL
                                                                                   : RANK_LOCAL),
        };
        if (symbol.size)
            symbol_table_add(table, &symbol);
    }
    return at.entries;
}

bool elf_symbols_address_of(const ElfFile *file, const char *name, u64 *address)
{
    const size_t size = strlen(name) + 1;
    for (ElfSymbols at = elf_symbols_open_fullest(file); elf_symbols_next(&at);) {
        if (at.entry.st_shndx != SHN_UNDEF && at.name.size >= size &&
            memcmp(at.name.data, name, size) == 0) {
            *address = at.entry.st_value;
            return true;
        }
    }
    return false;
}

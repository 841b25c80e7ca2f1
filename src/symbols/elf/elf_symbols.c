#include "symbols/elf/elf_symbols.h"

ElfSymbols elf_symbols_open(const ElfFile *file, const ElfSection *section)
{
    if (!section)
        return (ElfSymbols){0};
    return (ElfSymbols){elf_section_entries(file, section),
                        elf_section_read(file, elf_file_section_at(file, section->header.sh_link))};
}

ElfSymbols elf_symbols_open_fullest(const ElfFile *file)
{
    return elf_symbols_open(file, elf_file_section_of_type(file, SHT_SYMTAB)
                                      ?: elf_file_section_of_type(file, SHT_DYNSYM));
}

bool elf_symbols_get(const ElfSymbols *symbols, size_t index, GElf_Sym *symbol, Bytes *name)
{
    if (!symbols->entries || index > INT_MAX || !gelf_getsym(symbols->entries, (int)index, symbol))
        return false;
    *name = symbol->st_name ? bytes_slice(symbols->names, symbol->st_name,
                                          symbols->names.size - symbol->st_name)
                            : (Bytes){0};
    return true;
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
    case STT_NOTYPE: /* assembly labels, but not Arm's "$x" nor annobin's hidden ones */
        return section->header.sh_flags & SHF_EXECINSTR && name.data[0] != '$' &&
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
    ElfSymbols symbols = elf_symbols_open(file, elf_file_section_of_type(file, type));
    GElf_Sym entry;
    Bytes name;
    for (size_t i = 0; elf_symbols_get(&symbols, i, &entry, &name); i++) {
        const ElfSection *section = section_of(file, &entry);
        if (!name.data || !section || !names_something(file, &entry, section, name))
            continue;
        bool is_thumb = file->header.e_machine == EM_ARM && GELF_ST_TYPE(entry.st_info) == STT_FUNC;
        u64 start = entry.st_value & ~(u64)is_thumb;
        u64 section_end = section->header.sh_addr + section->header.sh_size;
        unsigned binding = GELF_ST_BIND(entry.st_info);
        Symbol symbol = {
            .raw_name = name,
            .start = start,
            .size = entry.st_size ?: section_end - MIN(start, section_end),
            .rank = (entry.st_size ? RANK_SIZED : 0) | (binding == STB_WEAK     ? 0
                                                        : binding == STB_GLOBAL ? RANK_GLOBAL
                                                                                : RANK_LOCAL),
        };
        if (symbol.size)
            symbol_table_add(table, &symbol);
    }
    return symbols.entries;
}

bool elf_symbols_address_of(const ElfFile *file, const char *wanted, u64 *address)
{
    ElfSymbols symbols = elf_symbols_open_fullest(file);
    GElf_Sym entry;
    Bytes name;
    for (size_t i = 0; elf_symbols_get(&symbols, i, &entry, &name); i++) {
        if (entry.st_shndx != SHN_UNDEF && name.size > strlen(wanted) &&
            memcmp(name.data, wanted, strlen(wanted) + 1) == 0) {
            *address = entry.st_value;
            return true;
        }
    }
    return false;
}

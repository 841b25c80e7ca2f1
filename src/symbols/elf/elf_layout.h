/* The sections and segments of an ELF file in memory. To open one, see elf_file.h. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/lock.h"
#include "symbols/cache/derived_cache.h"

#include <gelf.h>
#include <sys/stat.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle; /* NULL if the section is implied */
    pthread_mutex_t inflating;
    GBytes *holder; /* of `inflated` */
    Bytes inflated;
    bool is_mapped; /* `inflated` is */
} ElfSection;

typedef struct ElfFile {
    char *path; /* NULL for an image that is not a file */
    struct stat status;
    int held; /* a descriptor for checking whether it was overwritten; or -1 */
    GBytes *bytes;
    bool is_mapped;
    DerivedCache cache; /* off, unless its user sets it */
    Elf *elf;
    GElf_Ehdr header;
    bool swap;
    bool has_implied_sections; /* the file has no section headers, so st_shndx is of no use */
    BuildId build_id;
    GArray *sections; /* ElfSection, by index */
    GArray *segments; /* GElf_Phdr: the loadable ones */
} ElfFile;

static inline size_t elf_file_word_size(const ElfFile *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(u64) : sizeof(u32);
}

/* elf_file_section and elf_file_section_of_type find only sections that have contents. */
ElfSection *elf_file_section(const ElfFile *file, const char *name);
ElfSection *elf_file_section_of_type(const ElfFile *file, u32 type);
ElfSection *elf_file_section_at(const ElfFile *file, size_t index);
ElfSection *elf_file_section_of_address(const ElfFile *file, u64 address);

static inline DerivedKey elf_file_derived_key(const ElfFile *file)
{
    return (DerivedKey){.cache = file->cache, .id = &file->build_id, .status = &file->status};
}

/* A section's contents, inflated if they are compressed; none if `section` is NULL. Any thread may
 * ask. */
Bytes elf_section_read(const ElfFile *file, ElfSection *section);
Bytes elf_file_read(const ElfFile *file, const char *section_name);
/* These say that the file, or a part of those contents, will not be read again soon. */
void elf_file_release(const ElfFile *file);
void elf_section_release(const ElfFile *file, const ElfSection *section, Bytes part);
/* The entries of a symbol or relocation table, for gelf's functions; or NULL. */
Elf_Data *elf_section_entries(const ElfFile *file, const ElfSection *section);

static inline Bytes elf_file_slice(const ElfFile *file, u64 offset, u64 size)
{
    return bytes_slice(bytes_view(file->bytes), offset, size);
}

/* Convert between a file offset, as mappings give, and the address that symbols and DWARF use. */
bool elf_file_address_of(const ElfFile *file, u64 offset, u64 *address);
bool elf_file_offset_of(const ElfFile *file, u64 address, u64 *offset);
/* What is loaded at an address, up to the end of its segment. */
Bytes elf_file_bytes_at(const ElfFile *file, u64 address);

/* An ELF file in memory. Opening it reads only its headers. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/ranges/file_range.h"

#include <gelf.h>
#include <sys/stat.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle; /* NULL if the section is implied */
    GBytes *inflated;
} ElfSection;

typedef struct {
    char *path; /* NULL for an image that is not a file */
    struct stat status;
    int held; /* a descriptor that tells whether it has been written over; or -1 */
    GBytes *bytes;
    bool is_mapped;
    Elf *elf;
    GElf_Ehdr header;
    bool swap;
    bool has_implied_sections; /* for want of headers; symbols have the indexes of those */
    BuildId build_id;
    GArray *sections; /* ElfSection, by index */
    GArray *segments; /* GElf_Phdr: the loadable ones */
} ElfFile;

/* NULL for anything but a regular ELF file. */
ElfFile *elf_file_open(const char *path);
/* Takes over `bytes`, which may be NULL. */
ElfFile *elf_file_from_bytes(GBytes *bytes);
void elf_file_free(ElfFile *file);

static inline size_t elf_file_word_size(const ElfFile *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(u64) : sizeof(u32);
}

/* Only sections that have contents are found by name or type. */
ElfSection *elf_file_section(const ElfFile *file, const char *name);
ElfSection *elf_file_section_of_type(const ElfFile *file, u32 type);
ElfSection *elf_file_section_at(const ElfFile *file, size_t index);
ElfSection *elf_file_section_of_address(const ElfFile *file, u64 address);

/* A section's contents, inflated if they are compressed; none if `section` is NULL. */
Bytes elf_section_read(const ElfFile *file, ElfSection *section);
Bytes elf_file_read(const ElfFile *file, const char *section_name);
/* Those of a table, such as of symbols or relocations, for gelf's functions; or NULL. */
Elf_Data *elf_section_entries(const ElfFile *file, const ElfSection *section);

/* From a file offset, as mappings give, to the address that symbols and DWARF use. */
bool elf_file_address_of(const ElfFile *file, u64 offset, u64 *address);
bool elf_file_offset_of(const ElfFile *file, u64 address, u64 *offset);
/* What is loaded at an address, up to the end of its segment. */
Bytes elf_file_bytes_at(const ElfFile *file, u64 address);

/* Its build id, or else a stand-in, which takes reading it all. */
BuildId elf_file_id(const ElfFile *file);
bool elf_file_is_build(const ElfFile *file, const BuildId *id);

/* Whether it is the inode that a mapping named. A generation of 0 is unknown. */
bool elf_file_is_inode(const ElfFile *file, u64 inode, u64 generation);

/* The file of symbols in .gnu_debugdata (MiniDebugInfo), or NULL. */
ElfFile *elf_file_open_embedded(const ElfFile *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

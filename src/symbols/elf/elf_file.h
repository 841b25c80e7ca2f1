/* Opens an ELF file, from disk or from memory. That reads only its headers. */
#pragma once

#include "symbols/elf/elf_layout.h"

/* NULL for anything but a regular ELF file. */
ElfFile *elf_file_open(const char *path);
/* The same, but also NULL unless the file has that build id. */
ElfFile *elf_file_open_build(const char *path, const BuildId *id);
/* Takes over `bytes`, which may be NULL. */
ElfFile *elf_file_from_bytes(GBytes *bytes);
void elf_file_free(ElfFile *file);

/* The file's build id, or else a stand-in, which takes reading the whole file. */
BuildId elf_file_id(const ElfFile *file);
bool elf_file_is_build(const ElfFile *file, const BuildId *id);

/* Whether the file is the inode that a mapping named. A generation of 0 is unknown. */
bool elf_file_is_inode(const ElfFile *file, u64 inode, u64 generation);

/* The file of symbols in .gnu_debugdata (MiniDebugInfo), or NULL. */
ElfFile *elf_file_open_embedded(const ElfFile *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The files that a binary's names come from: those in an archive, and those to put in one. The
 * binary's lock must be held. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"

/* What an archive has the binary's own files under: what the cache has them under, or a hash of
 * its identity. That hash also serves the second of two files that share a build id. */
BuildId archived_files_key(const Binary *binary);

/* From the archive that is being read, if there is one. */
GBytes *archived_files_find(const Binary *binary, const BuildId *key, const char *item);
ElfFile *archived_files_find_elf(const Binary *binary, const BuildId *key, const char *item);

/* Both do nothing with NULL. The second returns its file. */
void archived_files_note(const Binary *binary, const BuildId *key, const char *item,
                         GBytes *content);
ElfFile *archived_files_note_elf(const Binary *binary, const BuildId *key, const char *item,
                                 ElfFile *file);

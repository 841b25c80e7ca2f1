/* A kernel module is an object file: its sections all start at 0, and its DWARF is of no use until
 * it is relocated. This links one, so that it can be read as any program is. */
#pragma once

#include "symbols/elf/elf_file.h"

/* The file may be compressed. NULL if it is not an object file. */
ElfFile *module_image_open(const char *path);

/* The name that the kernel will know the module by; NULL if the file does not say. */
const char *module_image_name(const ElfFile *image);

/* Sections for a file that has no section headers. It needs none to run, and some tools strip
 * them. */
#pragma once

#include "symbols/elf/elf_layout.h"

/* Adds the sections that the program headers and the dynamic table imply. */
void implied_sections_add(ElfFile *file);

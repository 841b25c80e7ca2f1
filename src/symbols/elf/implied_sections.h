/* A file needs no section headers to run, and some tools strip them. */
#pragma once

#include "symbols/elf/elf_layout.h"

/* Gives such a file the sections that its program headers and dynamic table tell of. */
void implied_sections_add(ElfFile *file);

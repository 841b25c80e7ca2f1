/* Opens a Program, and lists its functions from ELF symbols and DWARF. */
#pragma once

#include "symbols/program/program.h"

Program *program_open(const char *path, const NamingOptions *options, GError **error);
void program_free(Program *program);

/* The steps of opening, for kernel_program.c. Those that get a `file` take it over. It may be NULL,
 * which is reported as a failure to read `path`. */
Program *program_new(const NamingOptions *options);
const Binary *program_add_binary(Program *program, const char *path, ElfFile *file);
bool program_read(Program *program, const char *path, ElfFile *file, GError **error);
void program_add_symbol(Program *program, Bytes name, FunctionCopy function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

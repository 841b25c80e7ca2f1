/* Opens a Program, and lists its functions from ELF symbols, DWARF and kallsyms. */
#pragma once

#include "symbols/program/program.h"

Program *program_open(const char *path, const NamingOptions *options, GError **error);
/* The running kernel, or one of its modules. With `is_offline`, --vmlinux may be any kernel. */
Program *program_open_kernel(const char *module, bool is_offline, const NamingOptions *options,
                             GError **error);
void program_free(Program *program);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

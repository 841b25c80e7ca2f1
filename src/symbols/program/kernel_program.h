/* Opens the kernel or a module as a Program, from its file or else from kallsyms. Neither lists
 * inlined copies: see inlined_copies.h. */
#pragma once

#include "symbols/program/program_open.h"

/* The running kernel. With `is_offline`, --vmlinux may be any kernel. */
Program *program_open_kernel(bool is_offline, const NamingOptions *options, GError **error);

/* By the name of a module that is loaded, or by a file. Unless `is_offline`, a file is refused if
 * another build of its module is loaded. */
Program *program_open_module(const char *typed, bool is_offline, const NamingOptions *options,
                             GError **error);

/* Where the running kernel's source is, if it is in a usual place; or NULL. */
char *kernel_source_folder(void);

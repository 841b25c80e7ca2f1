/* Symbols for the kernel and its modules, whose addresses change with every boot. */
#pragma once

#include "base/error.h"
#include "symbols/binary.h"

/* Sets the binary's bias, and either gives it symbols from kallsyms or leaves it an ELF file to
 * read them from. With neither, its addresses stay unnamed. The lock must be held. */
void kernel_symbols_read(const Binary *binary);

/* Caches the symbols of loaded modules, each under its own build id. Skips a module that is already
 * cached, or whose file can be read. */
bool kernel_symbols_cache_modules(const GPtrArray *modules, GError **error);

/* The address in the running kernel of a symbol from kallsyms; 0 unless that is the same build. */
u64 kernel_running_address(const Binary *binary, u64 address);

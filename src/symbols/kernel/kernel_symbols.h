/* Names for the kernel and its modules, which sit at new addresses after every boot. */
#pragma once

#include "base/error.h"
#include "symbols/binary.h"

/*
 * Sets the binary's bias, and either gives it symbols from kallsyms or leaves it an ELF file to
 * take them from. With neither, it stays unnamed. The lock must be held.
 */
void kernel_symbols_read(const Binary *binary);

/* Adds the symbols of loaded modules to the cache, each under its own build id, unless they are
 * there or its file can be read. */
bool kernel_symbols_keep_modules(const GPtrArray *modules, GError **error);

/* Where a listed symbol's address is in the running kernel; 0 unless that is the same build. */
u64 kernel_running_address(const Binary *binary, u64 address);

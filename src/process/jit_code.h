/* Puts the code that a JIT's map or dump tells of into its process's space, as timed mappings. */
#pragma once

#include "process/address_space.h"
#include "symbols/catalog.h"

/* For a mapping of JIT code or of a dump. */
void jit_code_add_mapping(AddressSpace *space, Arena *arena, Catalog *catalog, const Binary *binary,
                          u64 moment);

/* For when the recording tells that its file is in the cache, or has grown there. */
void jit_code_reload(AddressSpace *space, Arena *arena, Catalog *catalog, const Binary *binary);

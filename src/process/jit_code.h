/* Adds the code that a JIT's map or dump lists to an address space, as timed mappings. */
#pragma once

#include "process/address_space.h"
#include "symbols/catalog.h"

/* For an mmap record of JIT code or of a dump. */
void jit_code_add_mapping(AddressSpace *space, Catalog *catalog, const Binary *binary, u64 moment);

/* For when the recording announces that the map or dump is in the cache, or has grown there. */
void jit_code_reload(AddressSpace *space, Catalog *catalog, const Binary *binary);

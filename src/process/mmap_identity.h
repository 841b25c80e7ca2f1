/* Works out from an mmap record which binary was mapped, and where. */
#pragma once

#include "perfdata/record.h"
#include "process/address_space.h"
#include "symbols/catalog.h"

/* A JIT maps its dump only so that the recording will have the path. */
bool mmap_is_jit_dump(const MmapRecord *mmap);

/* Both find or add a binary: that of all a process's JIT code, and that of one of its mappings. */
const Binary *mmap_binary_of_jit(Catalog *catalog, i32 pid, u64 generation);
const Binary *mmap_binary_in_process(Catalog *catalog, const MmapRecord *mmap,
                                     bool is_64_bit_kernel);

/* False for a mapping that is neither the kernel nor a module. May widen the mapping. */
bool mmap_identity_in_kernel(MmapRecord *mmap, BinaryIdentity *identity);

/* Adds the mapping that the record describes. */
void mmap_add(AddressSpace *space, const MmapRecord *mmap, const Binary *binary, u64 moment);

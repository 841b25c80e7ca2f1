/* The kernel's address space: its own text, modules, and the code that it makes as it runs. */
#pragma once

#include "perfdata/record.h"
#include "process/address_space.h"
#include "symbols/catalog.h"

void kernel_apply_mmap(AddressSpace *kernel, Catalog *catalog, MmapRecord mmap, u64 moment);
/* False if the record is malformed. */
bool kernel_apply_ksymbol(AddressSpace *kernel, Catalog *catalog, const Record *record, u64 moment);

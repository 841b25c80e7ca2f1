/* The parts of a memory access's data source, in words. Each is "N/A" where it is not known. */
#pragma once

#include "perfdata/data_source.h"

typedef void SourceWriter(u64 source, GString *out);

SourceWriter source_write_operation, source_write_level, source_write_snoop, source_write_tlb,
    source_write_lock, source_write_block;
/* Coarser classes, which are the same on every processor. What is in none is "Other". */
SourceWriter source_write_cache, source_write_memory, source_write_data_tlb;

void page_size_text_write(u64 size, GString *out);

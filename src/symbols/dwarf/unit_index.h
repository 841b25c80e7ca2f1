/* Which compilation unit covers an address. .debug_aranges tells without reading any unit. But
 * clang writes none, so the units' own ranges are read once it has failed to cover an address. */
#pragma once

#include "symbols/dwarf/unit_reader.h"

typedef struct UnitIndex UnitIndex;

UnitIndex *unit_index_new(UnitReader *reader);
void unit_index_free(UnitIndex *index);

bool unit_index_find(UnitIndex *index, u64 address, u64 *unit_offset);

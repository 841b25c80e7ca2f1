/* Lists of binaries' build ids and paths, in the form that recordings store. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

/* The entry's id is empty if it is unknown. */
BuildIdRecord build_id_list_entry(const Binary *binary);

/* Both return BuildIdRecords, without duplicates or entries that have no id. */
GArray *build_id_list_of(const GPtrArray *binaries);
GArray *build_id_list_without_repeats(const GArray *entries);

GBytes *build_id_list_pack(const GArray *entries);

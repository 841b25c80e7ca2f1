/* Lists of binaries' build ids and paths, as recordings have them. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

/* Its id may be unknown. */
BuildIdRecord build_id_list_entry(const Binary *binary);

/* Both return BuildIdRecords, each once. */
GArray *build_id_list_of(const GPtrArray *binaries);
GArray *build_id_list_without_repeats(const GArray *entries);

GBytes *build_id_list_pack(const GArray *entries);

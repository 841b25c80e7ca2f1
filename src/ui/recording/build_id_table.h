/* The tables of `buildid-list` and `buildid-cache`. `key` names the array of rows in JSON. */
#pragma once

#include "ui/table/table_output.h"

/* `records` holds BuildIdRecords. Text pads the ids to `width`. */
void build_id_table_write(const GArray *records, const char *key, int width, TableOutput *output);
/* `entries` holds CacheEntries. Text has their sizes only `with_sizes`. */
void build_id_table_write_cache(const GArray *entries, const char *key, bool with_sizes,
                                TableOutput *output);

/* Lists of builds, a line for each. */
#pragma once

#include "base/types.h"

/* Of BuildIdRecords. Ids are padded to `width`. */
void build_ids_text_write(const GArray *records, int width, GString *out);
/* Of those in the cache at `root`. */
void build_id_cache_text_write(const char *root, bool with_sizes, GString *out);

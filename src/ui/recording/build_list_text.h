/* Lists of build ids, one to a line. */
#pragma once

#include "base/types.h"

/* `records` are BuildIdRecords. Ids are padded to `width`. */
void build_ids_text_write(const GArray *records, int width, GString *out);
/* Lists the build-id cache at `root`. */
void build_id_cache_text_write(const char *root, bool with_sizes, GString *out);

/* Reads the MD5 sums of source files from a DWARF 5 line table. libdw skips them. */
#pragma once

#include "base/cursor.h"

enum { SOURCE_DIGEST_SIZE = 16 };

/* `table` is at the start of a line table. Returns the sum of the file with that number, or no
 * bytes. */
Bytes line_table_digest(Cursor table, u64 file);

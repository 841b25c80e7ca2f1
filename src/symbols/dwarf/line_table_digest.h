/* The MD5 sums of source files in a DWARF 5 line table, which libdw skips. */
#pragma once

#include "base/cursor.h"

/* `table` is at the start of a unit's line table. No bytes if the file has no sum. */
Bytes line_table_digest(Cursor table, u64 file);

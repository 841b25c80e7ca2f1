/* The kinds of file that commands write, and how to know an earlier one. */
#pragma once

#include "base/file/output_file.h"

extern const OutputKind kind_page, kind_counts, kind_calls, kind_locks, kind_lock_rows;

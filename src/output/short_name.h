/* Making long names fit. */
#pragma once

#include "base/types.h"

/* Appends at most `width` columns of a printable name. Template arguments go first, from the
 * innermost out; then namespaces, from the outermost in; and then the end. `ellipsis` is one column
 * wide. */
void short_name_write(const char *name, int width, const char *ellipsis, GString *out);

/* Shortens long function names to fit a column. */
#pragma once

#include "base/types.h"

/* Appends at most `width` columns of a printable name. Template arguments go first, from the
 * innermost out; then namespaces, from the outermost in; and then the end. `ellipsis` is one column
 * wide. */
void short_name_write(const char *name, int width, const char *ellipsis, GString *out);

/* Names that are shown together. Those that would look alike once shortened also show where they
 * differ. */
typedef struct ShortNames ShortNames;

ShortNames *short_names_new(const char *ellipsis);
void short_names_free(ShortNames *names);
void short_names_add(ShortNames *names, const char *name);
/* Also adds the name. The result is wider than `width` if the differences do not fit. */
void short_names_write(ShortNames *names, const char *name, int width, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShortNames, short_names_free)

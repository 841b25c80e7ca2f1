/* The functions and the lines that a point names. */
#pragma once

#include "probe/point.h"
#include "probe/target.h"

/* One copy, under the name that it was found by. */
typedef struct {
    FunctionCopy *function;
    const char *name;
} Match;

bool probe_point_is_pattern(const ProbePoint *point, const Program *program);

/* Each address comes once. Fragments are among them. Never empty: that is an error. */
GArray *probe_match_functions(const ProbeTarget *subject, const ProbePoint *point, GError **error);

/* The statements of one function, with all its copies, or of a source file. */
typedef struct {
    const char *name; /* NULL for a file */
    const char *file;
    u32 first_line; /* where it is declared; 0 for a file */
    GArray *statements;
} SourceRange;

/* Never empty. */
GPtrArray *probe_match_source_ranges(const ProbeTarget *subject, const ProbePoint *point,
                                     GError **error);

/* Where a source file is now: with `root`, under that, less as many of its first folders as need
 * be. */
char *probe_source_path(const char *file, const char *root);

/* The error for want of debug information. It is false. */
bool probe_lacks_debug(const ProbeTarget *subject, const char *wanted, GError **error);

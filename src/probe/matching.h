/* Finds the functions and source lines that a probe point names. */
#pragma once

#include "probe/point.h"
#include "probe/target.h"

/* One copy of a function, and the name that it was found by. */
typedef struct {
    FunctionCopy *function;
    const char *name;
} Match;

bool probe_point_is_pattern(const ProbePoint *point, const Program *program);

/* Returns Matches, one for each address, including fragments. No match is an error. */
GArray *probe_match_functions(const ProbeTarget *target, const ProbePoint *point, GError **error);
/* Whether that failed because the target neither defines nor imports the function. Other things
 * that are not found, such as a line or a variable, show that the target is the right one. */
bool probe_error_is_no_function(const GError *error);

/* The statements of one function, with all its copies, or of a source file. */
typedef struct {
    const char *name; /* NULL for a file */
    const char *file;
    u32 first_line; /* of the function's declaration; 0 for a file */
    GArray *statements;
} SourceRange;

/* Returns SourceRanges. No match is an error. */
GPtrArray *probe_match_source_ranges(const ProbeTarget *target, const ProbePoint *point,
                                     GError **error);

/* Where a source file is now. With `root`, looks under it, dropping leading folders as needed.
 * The running kernel's source is also looked for in the usual places. */
char *probe_source_path(const ProbeTarget *target, const char *file, const char *root);

/* Sets the error for missing debug information, and returns false. */
bool probe_lacks_debug(const ProbeTarget *target, const char *wanted, GError **error);

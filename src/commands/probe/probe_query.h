/* The lookups for `probe --funcs`, `--line` and `--vars`. */
#pragma once

#include "probe/arguments.h"

/* The names that pass the filter, sorted, and each once. They belong to the target. */
GPtrArray *probe_query_functions(const ProbeTarget *target, const NameFilter *filter,
                                 bool demangles);

typedef struct {
    u32 number; /* from the function's first line, or from the start of the file */
    bool can_be_probed;
    char *text; /* safe to print */
} ExcerptLine;

typedef struct {
    const char *function; /* NULL if a file was asked for */
    const char *file;
    u32 first_number;
    GArray *lines;
} SourceExcerpt;

/* Returns SourceExcerpts. */
GArray *probe_query_lines(const ProbeTarget *target, const char *spec, const char *source_root,
                          GError **error);

typedef struct {
    const char *function;
    u64 offset;
    GArray *variables; /* AvailableVariable */
} SiteVariables;

/* Returns a SiteVariables for each of the spec's sites that has debug information. */
GArray *probe_query_variables(const ProbeTarget *target, const char *spec, const char *source_root,
                              const VariableFilter *filter, GError **error);

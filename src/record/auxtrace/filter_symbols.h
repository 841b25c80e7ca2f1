/* The functions that an address filter can name. */
#pragma once

#include "base/ranges/file_range.h"

/* A function's name, and which of those with that name is meant. */
typedef struct {
    const char *name; /* "*" is all the code */
    u64 number;       /* from 1, in order of address; 0: there must be only one */
    bool is_global;
} FunctionChoice;

/* Finds its offsets in a file, or if `path` is NULL its addresses in the running kernel. The range
 * is empty if its size is unknown. */
bool filter_symbols_find(const char *path, FunctionChoice choice, FileRange *range, GError **error);

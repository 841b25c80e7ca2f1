/* The variables that are visible at a site, and their members and elements. */
#pragma once

#include "symbols/program/variable_location.h"

typedef struct {
    const char *name;
    Dwarf_Die entry;
    bool is_parameter, is_global;
} Variable;

/* Returns Variables, one for each name. The site must have a scope. */
GArray *variables_at(const CodeSite *site);

/* For a C expression such as "list->items[2].name". With `is_text`, the last load reads the first
 * character. */
bool variable_fetch_arg(Program *program, const CodeSite *site, const char *expression,
                        bool is_text, FetchArg *arg, GError **error);

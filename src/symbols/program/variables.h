/* The variables that a site sees, and the parts of them. */
#pragma once

#include "symbols/program/variable_location.h"

typedef struct {
    const char *name;
    Dwarf_Die entry;
    bool is_parameter, is_global;
} Variable;

/* Each name comes once. The site must have a scope. */
GArray *variables_at(const CodeSite *site);

/* For C such as "list->items[2].name". With `is_text`, its last load is of the first character. */
bool variable_fetch_arg(Program *program, const CodeSite *site, const char *expression,
                        bool is_text, FetchArg *arg, GError **error);

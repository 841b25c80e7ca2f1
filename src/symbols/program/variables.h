/* The variables that are visible at a site, and their members and elements. */
#pragma once

#include "symbols/program/variable_location.h"

typedef struct {
    const char *name;
    Dwarf_Die entry, scope;
    bool is_parameter, is_global;
} Variable;

/* Returns Variables, one for each name. The site must have a scope. */
GArray *variables_at(const CodeSite *site);

bool variable_can_be_fetched(Program *program, const CodeSite *site, Variable *variable);
/* The addresses in its scope at which a local variable can be fetched, as FileRanges. */
GArray *variable_ranges(Program *program, const CodeSite *site, Variable *variable);

typedef enum { SHAPE_NUMBER, SHAPE_STRING, SHAPE_ARRAY } ValueShape;

/* For a C expression such as "list->items[2].name". Of a string or an array, the last load reads
 * the first element. */
bool variable_fetch_arg(Program *program, const CodeSite *site, const char *expression,
                        ValueShape shape, FetchArg *arg, GError **error);

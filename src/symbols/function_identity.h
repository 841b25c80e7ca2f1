/* Tells apart functions that have the same name, in a way that survives a rebuild. */
#pragma once

#include "symbols/location.h"

/* What Go's table may have in place of a generic instance's type arguments. */
#define GO_ELIDED_TYPES "[...]"

/* The length of a name without the suffixes that compilers add, such as ".isra.0.cold". */
size_t function_stem_length(const char *name);

/* Whether other functions of this name are really different ones. False for JIT code, where they
 * are recompilations of one method. */
bool function_can_share_name(const Binary *binary, const Symbol *function);

/* The name of one of a location's functions, with its parameters, type arguments or closure number;
 * NULL if those are not known. */
char *function_signature(const Location *location, const Symbol *function);

/* A Rust function's name with the hash that ends its symbol; NULL for any other function. The hash
 * survives most edits, but not a change of compiler. */
char *function_hashed_name(const Symbol *function);

/* Identifies a function, or a compiler's clone of it, among those of its name: "" for the global
 * one, or else its source file, as "util.c" or "net/util.c". Functions whose files are not known to
 * differ are numbered in link order: "util.c #2", "#2". */
const char *binary_function_source(const Binary *binary, const Symbol *function);

/* The same from the symbol table alone, as a build without debug information would give it. */
const char *binary_function_linked_source(const Binary *binary, const Symbol *function);

/* Whether the binary has a function of that name from `source`, or with NULL from any source.
 * `function` may belong to another build. */
bool binary_defines(const Binary *binary, const Symbol *function, const char *source);

/* The source file of one of a location's inlined calls, even without DETAIL_LINES; or NULL. */
const char *location_inlined_file(const Location *location, const Symbol *function);

/* Where in that file the inlined function is declared (see declaration_context); or NULL. */
char *location_inlined_place(const Location *location, const Symbol *function);

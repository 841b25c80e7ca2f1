/* What tells a function from others of its name, in a way that outlasts a rebuild. */
#pragma once

#include "symbols/location.h"

/* What Go's table may have in place of the types of a generic's instance. */
#define GO_ELIDED_TYPES "[...]"

/* How much of a name is left without what a compiler adds to it, such as ".isra.0.cold". */
size_t function_stem_length(const char *name);

/* Whether namesakes of it can be told apart. Not so a JIT's versions of a method. */
bool function_can_have_namesakes(const Binary *binary, const Symbol *function);

/* The name of one of a location's functions with its parameters, its type arguments or its
 * closure's number; NULL if those are not known. */
char *function_signature(const Location *location, const Symbol *function);

/* A Rust function's name with the hash that ends its symbol; NULL for any other. Most edits leave
 * that alone, but another compiler changes it. */
char *function_hashed_name(const Symbol *function);

/*
 * Which of the functions with that symbol it is, or is a compiler's copy of: "" for the global one,
 * or else its source file, as "util.c" or "net/util.c". Where no file is known to differ, they are
 * numbered in the linker's order: "util.c #2", "#2".
 */
const char *binary_function_source(const Binary *binary, const Symbol *function);

/* The same, as it would be in a build without debug information. */
const char *binary_function_linked_source(const Binary *binary, const Symbol *function);

/* Whether it has a function like that one, of another build, from `source` or with NULL from any.
 */
bool binary_defines(const Binary *binary, const Symbol *function, const char *source);

/* The source file of one of a location's inlined calls, though lines were not asked for; or NULL.
 */
const char *location_inlined_file(const Location *location, const Symbol *function);

/* Where in that file it is declared, as declaration_place has it; or NULL. */
char *location_inlined_place(const Location *location, const Symbol *function);

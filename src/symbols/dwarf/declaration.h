/* Where DWARF says a function is declared, for telling apart functions of the same name. */
#pragma once

#include "symbols/dwarf/die.h"

/* The DIE that has the function's line and column. For gcc's lambdas, that is the closure type. */
Dwarf_Die declaration_site(Dwarf_Die *function);

/* The enclosing function or class, and the function's number among those of its name there: "main
 * #2", "Parser", "#2", or "". Unlike a line number, this survives most edits. */
char *declaration_context(Dwarf_Die *function);

/* A Rust function's demangled `path`, with its type arguments and its closures' numbers:
 * "app::work<u32>", "app::main::{closure#1}". NULL if the entry has no name. */
char *declaration_rust_name(Dwarf_Die *function, const char *path);

/* What DWARF says of where a function is declared, for functions whose names do not tell it. */
#pragma once

#include "symbols/dwarf/die.h"

/* The entry that has the function's line and column. For gcc's lambdas, that is their type. */
Dwarf_Die declaration_site(Dwarf_Die *function);

/* The function or class that it is declared in, and which it is of those of its name there:
 * "main #2", "Parser", "#2", or "". Unlike a line, that outlasts most edits. */
char *declaration_place(Dwarf_Die *function);

/* A Rust function's demangled `path`, with its type arguments and its closures' numbers:
 * "app::work<u32>", "app::main::{closure#1}". NULL if the entry has no name. */
char *declaration_rust_name(Dwarf_Die *function, const char *path);

/* Turns mangled symbol names into the names in the source. */
#pragma once

#include "base/types.h"

/* NULL unless it is a C++, Rust or OCaml name. */
char *demangle(const char *name, bool with_parameters);

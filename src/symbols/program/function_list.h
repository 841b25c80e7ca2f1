/* The places that a Program's functions are known from. Each adds to its list. */
#pragma once

#include "symbols/program/program.h"

void function_list_add_symbols(Program *program);
void function_list_add_inlined(Program *program);
/* From kallsyms: one module's; or else all that the program's file does not have. */
void function_list_add_listed(Program *program, Bytes listing, const char *module);

/* Finds the places where functions were inlined. */
#pragma once

#include "symbols/program/program.h"

/* Adds the copies to the program's functions. If `names` is not NULL, those of other functions may
 * be left out, which is ten times faster for a kernel. */
void inlined_copies_add(Program *program, const GPtrArray *names);

/* /tmp/perf-PID.map, where a JIT lists its code as lines of "START SIZE name", in hexadecimal. */
#pragma once

#include "binary/symbol_table.h"

typedef struct JitMap JitMap;

/* Counts the lines that are neither blank nor of that form. */
JitMap *jit_map_parse(GBytes *text, unsigned *bad_lines);
void jit_map_free(JitMap *map);

/* Code memory is reused, so of two lines that overlap, the later one wins. */
Symbol *jit_map_find(const JitMap *map, u64 address);

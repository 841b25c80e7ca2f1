/* Machine code as text, from objdump. It is handed a bare ELF file of one function, so that it
 * never parses a profiled program's own, and takes no longer for a large binary. */
#pragma once

#include "symbols/code.h"

typedef struct {
    const char *objdump; /* NULL: the usual */
    const char *style;   /* for its -M; may be NULL */
} Disassembler;

typedef enum { FLOW_ON, FLOW_JUMP, FLOW_CALL, FLOW_RETURN } Flow;

typedef struct {
    u64 address;
    const char *text;
    Flow flow;
    u64 reference; /* the address that the text ends with, if it is known to be one; or 0 */
} Disassembled;

/* Disassembled instructions in order, at least one, with their text in the arena. */
GArray *disassemble(const Disassembler *disassembler, const Code *code, Arena *arena,
                    GError **error);

/* Disassembles with objdump. objdump gets a minimal ELF file of one function, so it never parses
 * the profiled program's own file, and takes no longer for a large binary. */
#pragma once

#include "symbols/code.h"

typedef struct {
    const char *objdump; /* NULL: "objdump" */
    const char *style;   /* for its -M; may be NULL */
} Disassembler;

typedef enum { FLOW_ON, FLOW_JUMP, FLOW_CALL, FLOW_RETURN } Flow;

typedef struct {
    u64 address;
    const char *text;
    Flow flow;
    u64 reference; /* the address that ends the text, if it is one; or 0 */
} Disassembled;

/* Returns at least one Disassembled, in order. Their text is in the arena. */
GArray *disassemble(const Disassembler *disassembler, const Code *code, Arena *arena,
                    GError **error);

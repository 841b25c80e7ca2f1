/* A function's machine code, and the symbols and source lines of the addresses in it. */
#pragma once

#include "symbols/location.h"

typedef struct {
    GBytes *bytes;
    u64 address; /* to show: its symbol's, or where a JIT put it */
    /* As in an ELF header. */
    u16 machine;
    u32 flags;
    u8 class, byte_order;
    GArray *arm_code; /* ArmCodeRun, from `address` on; NULL unless it is from a file for Arm */
} Code;

/* `function` must come from a Location in the binary. */
bool code_read(Code *code, const Binary *binary, const Symbol *function, GError **error);
void code_clear(Code *code);

/* The symbol for an address that the code refers to, and the offset into that symbol; or NULL. */
const Symbol *code_symbol_at(const Binary *binary, u64 address, u64 *offset);

/* Like a Location's scopes, but always in full detail, and by a symbol address. The last scope has
 * no symbol. */
u32 code_scopes_at(const Binary *binary, u64 address, Scope scopes[DEEPEST_INLINING]);

/* The compiler's MD5 sum of a source file that the scopes at an address name; or no bytes. */
Bytes code_source_digest(const Binary *binary, u64 address, const char *path);

/* A time by which the binary had been built, in nanoseconds since 1970; 0 if none is known. */
u64 code_built_by(const Binary *binary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Code, code_clear)

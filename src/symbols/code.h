/* A function's machine code, and what is known of the addresses in and around it. */
#pragma once

#include "symbols/location.h"

typedef struct {
    GBytes *bytes;
    u64 address; /* that it is shown at: its symbol's, or where a JIT put it */
    /* As an ELF header has them. */
    u16 machine;
    u32 flags;
    u8 class, byte_order;
} Code;

/* `function` is one that an address in the binary was located in. */
bool code_read(Code *code, const Binary *binary, const Symbol *function, GError **error);
void code_clear(Code *code);

/* What the code means by an address, and how far into that it is; or NULL. */
const Symbol *code_symbol_at(const Binary *binary, u64 address, u64 *offset);

/* Like a Location's scopes, in full detail, for an address in the terms of the binary's symbols.
 * The last has no symbol. */
u32 code_scopes_at(const Binary *binary, u64 address, Scope scopes[DEEPEST_INLINING]);

/* The MD5 sum that the compiler took of a file in the scopes at an address; or no bytes. */
Bytes code_source_digest(const Binary *binary, u64 address, const char *path);

/* A time by which it had been built, in nanoseconds since 1970; 0 if none is known. */
u64 code_built_by(const Binary *binary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Code, code_clear)

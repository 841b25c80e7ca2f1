/* The functions of a jitdump file. Each gets its own range of offsets, which is never reused. */
#pragma once

#include "perfdata/jit/jitdump.h"
#include "symbols/jit/jit_offset.h"
#include "symbols/symbol.h"

/* The offsets start here, which leaves room for the headers of an ELF file. */
enum { JIT_FIRST_OFFSET = 4096, JIT_ALIGNMENT = 16 };

/* Where the next function starts. There is always a gap, for a return address at the very end. */
static inline u64 jit_offset_after(const Symbol *function)
{
    return (function->start + function->size + JIT_ALIGNMENT) & -(u64)JIT_ALIGNMENT;
}

typedef struct {
    Symbol symbol;
    Bytes code;
    u64 loaded_at;
    JitLines lines;
    bool lacks_frame_pointer; /* false if unknown */
} JitFunction;

typedef struct JitDump {
    GBytes *bytes;
    u32 machine;
    bool has_own_clock, is_damaged, is_cut, is_growing;
    u64 opened_at;
    GArray *functions, *placements;
    struct JitIndexes *indexes;
} JitDump;

/* NULL if the bytes are not a jitdump. */
JitDump *jit_dump_parse(GBytes *bytes);
void jit_dump_free(JitDump *dump);

/* Converts the dump's times from a time namespace's clock to the kernel's. */
void jit_dump_shift(JitDump *dump, i64 clock_offset);

/* For a dump that is read as it grows: a partial last record then does not count as truncation. */
void jit_dump_expect_more(JitDump *dump);
/* Reads the extra records of a longer copy. They add to `placements`, but not to `functions`. */
void jit_dump_extend(JitDump *dump, Bytes longer);

/* NULL between functions. */
JitFunction *jit_dump_function(const JitDump *dump, u64 offset);

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are. */
u32 jit_dump_locate(JitDump *dump, u64 offset, bool with_inlines, Scope scopes[DEEPEST_INLINING]);

/* The offset for an address, if exactly one piece of code has been there since `since`; else 0. */
u64 jit_dump_sole_offset(JitDump *dump, u64 address, u64 since, bool *is_reused);

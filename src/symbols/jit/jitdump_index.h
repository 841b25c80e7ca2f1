/* The functions of a jitdump file. Each gets its own range of offsets, which is never reused. */
#pragma once

#include "base/intern.h"
#include "base/ranges/range_overlay.h"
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

typedef struct JitdumpIndex {
    GBytes *bytes;
    u32 machine;
    bool has_own_clock, is_damaged, is_cut, is_growing;
    u64 opened_at;
    GArray *functions, *placements;
    i64 clock_offset;

    Overlay *by_address;  /* of JitPlacements, whatever their times; made on first use */
    InternTable *inlined; /* a Symbol for each name */
    InternTable *files;   /* the printable form of each name */
    Arena arena;

    Jitdump file;           /* the parser's state just after the header */
    InternTable *by_number; /* the JitPlacement of each function's load */
    GPtrArray *later;       /* arrays of JitFunctions added later; none ever moves */
    u64 read, next_offset;  /* bytes parsed so far; the offset for the next function */
} JitdumpIndex;

/* NULL if the bytes are not a jitdump. `clock_offset` is how far its time namespace is ahead. If it
 * `is_growing`, a partial last record does not count as truncation. */
JitdumpIndex *jitdump_index_parse(GBytes *bytes, i64 clock_offset, bool is_growing);
void jitdump_index_free(JitdumpIndex *dump);

/* Reads the extra records of a longer copy. They add to `placements`, but not to `functions`. */
void jitdump_index_extend(JitdumpIndex *dump, Bytes longer);

/* NULL between functions. */
JitFunction *jitdump_index_function(const JitdumpIndex *dump, u64 offset);

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are. */
u32 jitdump_index_locate(JitdumpIndex *dump, u64 offset, bool with_inlines,
                         Scope scopes[DEEPEST_INLINING]);

/* The offset for an address, if exactly one piece of code has been there since `since`; else 0. */
u64 jitdump_index_sole_offset(JitdumpIndex *dump, u64 address, u64 since, bool *is_reused);

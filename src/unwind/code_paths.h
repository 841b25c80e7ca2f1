/* Symbolic execution of each path through some code. A register's value is known in terms of what
 * the registers and the stack held at the start, or else is unknown. */
#pragma once

#include "symbols/dwarf/cfi.h"
#include "symbols/instructions/effect.h"

typedef struct {
    u8 kind; /* a ValueKind */
    u8 base; /* a register, as it was at the start */
    i32 offset;
} Value;

typedef enum {
    VALUE_UNKNOWN,
    VALUE_SUM,    /* base + offset */
    VALUE_STORED, /* what was at base + offset at the start */
    VALUE_CONSTANT,
} ValueKind;

enum { MOST_SLOTS = 32 };

/* The state before an instruction. */
typedef struct {
    u64 offset; /* in the file */
    Value registers[CFI_MOST_REGISTERS];
    struct Slot {
        Value address, content;
    } slots[MOST_SLOTS];
    u8 slot_count;
    u8 condition; /* what holds in a run of conditional instructions */
    /* A call may never return, and then the code after it belongs to another function. */
    bool has_called;
    bool link_is_stale; /* the link register is as a call left it */
    Value highest_call; /* the highest stack pointer at any call */
} CodePath;

typedef struct {
    const Arch *arch;
    Bytes file;
    FileRange bounds;
    GArray *pending[2]; /* CodePath: a stack, and a queue of those just after a call */
    GHashTable *visited;
    CodePath dispatch; /* the computed jump with the largest frame; offset 0 if none */
    unsigned budget;   /* in instructions */
    bool is_partial;   /* some path could not be followed */
    bool loses_sp;     /* some path moved the stack pointer by an unknown amount */
    bool sp_varies;    /* two paths without calls met with different stack pointers */
} CodePaths;

/* `after_call` says that `offset` is a return address. Paths end where they leave `bounds`. */
void code_paths_init(CodePaths *paths, const Arch *arch, Bytes file, FileRange bounds, u64 offset,
                     bool after_call);
void code_paths_clear(CodePaths *paths);

/* Yields each reachable instruction once, by a path with the fewest calls. */
bool code_paths_next(CodePaths *paths, CodePath *path, Effect *effect);
/* Once all paths have ended, continues as if `dispatch` had jumped to a case at `offset`. */
void code_paths_resume(CodePaths *paths, u64 offset);

/* Ends the path at the call that code_paths_next has just yielded. */
void code_paths_end_at_call(CodePaths *paths, const CodePath *call, const Effect *effect);

/* Gives the state after an instruction that is no call. */
void path_apply(CodePath *path, const Effect *effect);
/* The value that a path would read at an address. */
Value path_load(const CodePath *path, Value address);

static inline bool value_equal(Value a, Value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodePaths, code_paths_clear)

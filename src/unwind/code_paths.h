/*
 * Follows each path through some code without running it. Every register is known in terms of what
 * the registers and the stack held at the start, or not at all.
 */
#pragma once

#include "unwind/arch/arch.h"

typedef struct {
    u8 kind; /* a ValueKind */
    u8 base; /* a register, as it was at the start */
    i32 offset;
} Value;

typedef enum {
    VALUE_UNKNOWN,
    VALUE_SUM,    /* base + offset */
    VALUE_STORED, /* what was at base + offset at the start */
} ValueKind;

enum { MOST_SLOTS = 32 };

/* The state of things before an instruction. */
typedef struct {
    u64 offset; /* in the file */
    Value registers[CFI_MOST_REGISTERS];
    struct Slot {
        Value address, content;
    } slots[MOST_SLOTS];
    u8 slot_count;
    /* A call may never return, and then what follows it is other code. */
    bool has_called;
    Value highest_call; /* the stack pointer at it */
} CodePath;

typedef struct {
    const Arch *arch;
    Bytes file;
    FileRange bounds;
    GArray *pending[2]; /* Path: a stack, and a queue of those that have just passed a call */
    GHashTable *visited;
    CodePath
        dispatch; /* at the computed jump with the largest frame; its offset is 0 if there is none
                   */
    unsigned budget; /* in instructions */
    bool is_partial; /* some path could not be followed */
    bool sp_varies;  /* two paths without calls came to one place with different stack pointers */
} CodePaths;

/* `after_call` says that `offset` is a return address. Paths end where they leave `bounds`. */
void code_paths_init(CodePaths *paths, const Arch *arch, Bytes file, FileRange bounds, u64 offset,
                     bool after_call);
void code_paths_clear(CodePaths *paths);

/* Each instruction that can be reached, once, by a path with the fewest calls. */
bool code_paths_next(CodePaths *paths, CodePath *path, Effect *effect);
/* Once all paths have ended, goes on as if the `dispatch` had led to `offset`, as to a case of a
 * switch. */
void code_paths_resume(CodePaths *paths, u64 offset);

/* For the instruction just given, if it is a call that is not to be passed. */
void code_paths_end_at_call(CodePaths *paths, const CodePath *call, const Effect *effect);

/* What a path would read at an address. */
Value path_load(const CodePath *path, Value address);

static inline bool value_equal(Value a, Value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodePaths, code_paths_clear)

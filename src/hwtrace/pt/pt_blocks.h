/* x86 code as basic blocks, each of which is decoded once. Each worker has its own. */
#pragma once

#include "hwtrace/pt/libipt.h"
#include "hwtrace/segment.h"

/* What the trace has for a block's last instruction. */
typedef enum {
    ENDS_WITHOUT_BRANCH,
    ENDS_IN_DIRECT_BRANCH, /* nothing */
    ENDS_IN_CONDITIONAL,   /* whether it was taken */
    ENDS_IN_RETURN,        /* that it went to its caller, or else the target */
    ENDS_IN_INDIRECT,      /* the target */
    ENDS_IN_CR3_WRITE,     /* nothing, but tracing may be turned off there */
} BlockEnd;

typedef struct BasicBlock {
    const u8 *code;
    struct BasicBlock *last_next[2]; /* what followed it last, by whether it branched; or NULL */
    i32 displacement;                /* of a direct target, from the block's end */
    u16 size, flags;
    u8 count, last_size, end;
    u8 sizes[]; /* of its instructions */
} BasicBlock;

typedef struct BlockCache BlockCache;

BlockCache *block_cache_new(const Libipt *libipt);
void block_cache_free(BlockCache *cache);

/* The block at the start of `code`; NULL if that is not an instruction. */
BasicBlock *block_cache_find(BlockCache *cache, Bytes code, InstructionSet isa);

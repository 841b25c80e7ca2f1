/*
 * How to unwind from each exact (binary, offset) met so far. libdw takes microseconds to work a
 * rule out, and samples meet the same few thousand again and again. Each worker has its own.
 */
#pragma once

#include "binary/catalog.h"
#include "model/frame.h"
#include "unwind/arch.h"

typedef struct RuleCache RuleCache;

typedef struct {
    enum {
        STEP_BY_ROW = 1,
        STEP_NONE,             /* it is where the program began */
        STEP_FROM_STUB,        /* the stack is as the call left it, but for `dropped` bytes */
        STEP_FROM_CLONE,       /* the same in the parent; the child begins here */
        STEP_FROM_SIGNAL,      /* the registers are in a signal frame */
        STEP_BY_FRAME_POINTER, /* the code is known to have no rule */
        STEP_UNKNOWN,          /* it has none, and no frame pointer of its own either */
        STEP_BLIND,            /* its file is not at hand, so nothing is known */
    } kind;
    u32 dropped;
    const CfiRow *row;
} Step;

RuleCache *rule_cache_new(const Catalog *catalog);
void rule_cache_free(RuleCache *cache);

const Step *rule_cache_step(RuleCache *cache, const Arch *arch, Frame frame);

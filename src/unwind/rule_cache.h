/* Caches the unwind step for each exact (binary, offset). Working out a rule takes a while,
 * and samples hit the same few thousand again and again. Each worker has its own cache. */
#pragma once

#include "base/intern.h"
#include "unwind/call_check.h"
#include "unwind/step.h"

typedef struct {
    Frame frame;
    const Step *step; /* NULL in an empty slot */
} StepSlot;

/* The struct is public only so that a look-up can be inlined. */
typedef struct RuleCache {
    StepSlot *slots; /* open addressing, at most half full */
    size_t mask, count;
    const Catalog *catalog;
    InternTable *steps;   /* most frames have the same few */
    InternTable *readers; /* by binary */
    CallCheck *check;
    Arena rows;
} RuleCache;

RuleCache *rule_cache_new(const Catalog *catalog);
void rule_cache_free(RuleCache *cache);

ALWAYS_INLINE StepSlot *rule_cache_slot(const RuleCache *cache, Frame frame)
{
    size_t i = (frame.offset + ((u64)frame.binary << 24)) * GOLDEN_RATIO >> 32;
    while (cache->slots[i & cache->mask].step &&
           !frame_equal(cache->slots[i & cache->mask].frame, frame))
        i++;
    return &cache->slots[i & cache->mask];
}

const Step *rule_cache_add(RuleCache *cache, const Arch *arch, Frame frame);

ALWAYS_INLINE const Step *rule_cache_step(RuleCache *cache, const Arch *arch, Frame frame)
{
    frame.cpu_mode = (u16)arch->machine; /* always user mode, so reuse the field */
    return rule_cache_slot(cache, frame)->step ?: rule_cache_add(cache, arch, frame);
}

static inline CallCheck *rule_cache_call_check(const RuleCache *cache)
{
    return cache->check;
}

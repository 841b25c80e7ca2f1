/* Caches the unwind step for each exact (binary, offset). Working out a rule takes microseconds,
 * and samples hit the same few thousand again and again. Each worker has its own cache. */
#pragma once

#include "unwind/call_check.h"
#include "unwind/step.h"

typedef struct RuleCache RuleCache;

RuleCache *rule_cache_new(const Catalog *catalog);
void rule_cache_free(RuleCache *cache);

const Step *rule_cache_step(RuleCache *cache, const Arch *arch, Frame frame);
CallCheck *rule_cache_call_check(const RuleCache *cache);

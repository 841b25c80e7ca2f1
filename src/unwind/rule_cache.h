/*
 * How to unwind from each exact (binary, offset) met so far. It takes microseconds to work a rule
 * out, and samples meet the same few thousand again and again. Each worker has its own.
 */
#pragma once

#include "unwind/call_check.h"
#include "unwind/step.h"

typedef struct RuleCache RuleCache;

RuleCache *rule_cache_new(const Catalog *catalog);
void rule_cache_free(RuleCache *cache);

const Step *rule_cache_step(RuleCache *cache, const Arch *arch, Frame frame);
CallCheck *rule_cache_call_check(const RuleCache *cache);

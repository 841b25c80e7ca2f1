/* From a sample's user registers and copy of its stack to the functions that were running. */
#pragma once

#include "format/sample.h"
#include "model/locator.h"
#include "model/stack.h"
#include "unwind/rule_cache.h"

/* Pushes the user's frames. It stops rather than guesses, and says why in `stack->cut`. */
void unwind_sample(const Arch *arch, const Attr *attr, const Sample *sample, RuleCache *rules,
                   Locator *locator, Stack *stack);

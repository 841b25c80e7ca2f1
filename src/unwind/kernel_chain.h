/* Going on past the copy of a stack, by the chain of frame pointers that the kernel followed. */
#pragma once

#include "format/sample.h"
#include "model/locator.h"
#include "model/stack.h"
#include "unwind/rule_cache.h"

/* The last frame that the copy led to. */
typedef struct {
    const Step *step;
    u64 fp, cfa; /* the CFA is 0 for code that has no rules */
} Meeting;

/* If the kernel's walk passed through that very frame, pushes its callers for as long as each is
 * known to keep a frame pointer. Clears `stack->cut` if that leads to the root. */
void kernel_chain_follow(const Arch *arch, const Sample *sample, Meeting meeting, RuleCache *rules,
                         Locator *locator, Stack *stack);

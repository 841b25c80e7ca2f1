/* On powerpc and RISC-V, the kernel puts the link register after the first address of a call chain.
 * It is the caller only until the function makes a call of its own. */
#pragma once

#include "process/stack.h"
#include "unwind/rule_cache.h"

/* Removes the entries that are not callers. A gap stands for a caller that the kernel left out.
 * `is_unwound` says that the user-mode frames are not from such a chain. */
void link_entries_resolve(RuleCache *rules, const Arch *arch, bool is_unwound, Stack *stack);

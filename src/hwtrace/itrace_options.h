/* What to synthesize from an instruction trace, as --itrace spells it. */
#pragma once

#include "base/error.h"

enum { MOST_SYNTHESIZED_FRAMES = 1024, MOST_SYNTHESIZED_BRANCHES = 1024 };

typedef struct {
    bool instructions, branches, calls, returns;
    bool transactions, ptwrites, power;
    bool errors, hides_overflows, hides_losses;
    bool ignores_times;
    bool fits_period; /* the user has named no samples, so the period depends on the trace's size */
    u64 period;       /* of the instructions; at least 1 */
    enum { PERIOD_IN_NS, PERIOD_IN_TICKS, PERIOD_IN_INSTRUCTIONS } unit;
    u32 stack_depth, branch_count; /* 0: no call chains, or no branch stacks */
    u64 skipped;                   /* how many of the first samples are left out */
} ItraceOptions;

/* If `text` names no kind of sample, as "Z" or "" does, it has those of `usual`; or with g or l, of
 * instructions. */
bool itrace_options_parse(ItraceOptions *options, const char *text, const char *usual,
                          GError **error);

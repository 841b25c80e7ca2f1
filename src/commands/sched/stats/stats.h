/* `sched stats`: how the counters of /proc/schedstat grew. */
#pragma once

#include "cli/shared_options/input.h"

extern const Option sched_stats_options[];
extern const Command *const sched_stats_subcommands[];

/* `input` has the options that came before the word "stats". */
bool sched_stats_run(Invocation *invocation, const InputSettings *input, GError **error);

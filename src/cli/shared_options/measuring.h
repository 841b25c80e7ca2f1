/* What the commands that open events have in common. */
#pragma once

#include "cli/command.h"
#include "events/selection.h"
#include "kernel/target/measurement.h"
#include "record/attrs/sampling.h"

/* Over a Selection, over TargetOptions, and over MeasurementOptions, which has those. */
extern const Option selection_options[], target_options[], measurement_options[];

OptionParser option_events; /* Selection */

/* The parts of each that `trace` shares. */
extern const Option refining_options[], subject_options[], timing_options[];

/* Completes the options, once they are parsed, and adds the probes that were selected. */
bool measuring_settle(const Invocation *invocation, Selection *selection, bool is_quiet,
                      MeasurementOptions *options, GError **error);
/* Also removes those. */
void measuring_clear(Selection *selection);

/* Whether the target is whole CPUs. */
bool measuring_is_wide(const MeasurementOptions *options);
/* Completes those of a command that samples. */
void measuring_complete_sampling(MeasurementOptions *options, u64 ring_size,
                                 SamplingOptions *sampling);

/* The events that were selected, or else the usual one for sampling. */
bool measuring_sampled_events(const Selection *selection, const SamplingOptions *sampling,
                              EventList *events, GError **error);
/* Warns of a frequency that the kernel will lower. With no `warn`, that is an error. */
bool measuring_check_frequency(const GPtrArray *specs, const SamplingOptions *sampling,
                               Teller *warn, GError **error);

/* What -o names; else standard output, if that is a pipe; else perf.data. */
const char *measuring_output_path(const char *given);

/* For -v: each event's attr, on standard error. */
void measuring_show_attrs(const GPtrArray *specs);

/* Those that this kernel has, with commas between. "a|b" is a, or else b. The first is a must. */
char *measuring_find_tracepoints(const char *const *wanted, GError **error);

/* The options and checks shared by the commands that open events. */
#pragma once

#include "cli/command.h"
#include "events/selection.h"
#include "kernel/target/measurement.h"
#include "record/attrs/sampling.h"

/* These tables fill a Selection, a TargetOptions and a MeasurementOptions. */
extern const Option selection_options[], target_options[], measurement_options[];

OptionParser option_events; /* fills a Selection */

/* The part of each of those tables that `trace` also has. */
extern const Option event_filter_options[], basic_target_options[], timing_options[];

/* Completes the parsed options, and adds the probes of --probe. */
bool measuring_complete_options(const Invocation *invocation, Selection *selection,
                                MeasurementOptions *options, GError **error);
/* Also removes those probes. */
/* Adds the probes that a step needs, which last as long as the selection, and names them in it. */
bool measuring_add_probes(Selection *selection, SelectionStep *step,
                          const MeasurementOptions *options, GError **error);
void measuring_clear(Selection *selection);

/* The first id of -p or -t; or 0. */
pid_t measuring_first_task(const MeasurementOptions *options);
/* The path of the program in which to look for a function that names no file; or NULL. */
char *measuring_program(const MeasurementOptions *options);

/* Whether the target is whole CPUs. */
bool measuring_is_wide(const MeasurementOptions *options);
/* Completes the options that depend on the target, for a command that samples. */
void measuring_complete_sampling(MeasurementOptions *options, u64 ring_size,
                                 SamplingOptions *sampling);

/* Fills `events` with the selected events, or else the default sampling event. */
bool measuring_sampled_events(const Selection *selection, const SamplingOptions *sampling,
                              EventList *events, GError **error);
/* Warns if the kernel will lower the frequency. If `warn` is NULL, fails instead. */
bool measuring_check_frequency(const GPtrArray *specs, const SamplingOptions *sampling,
                               MessageFunction *warn, GError **error);

/* The path given with -o; else "-" if standard output is a pipe; else perf.data. */
const char *measuring_output_path(const char *given);

/* For -v: prints each event's attr to standard error. */
void measuring_show_attrs(const GPtrArray *specs);

/* Returns those of the tracepoints that this kernel has, separated by commas. "a|b" means a, or
 * else b. Fails if the first is missing. */
char *measuring_find_tracepoints(const char *const *wanted, GError **error);

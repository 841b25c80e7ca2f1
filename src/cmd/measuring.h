/* What the commands that open events have in common. */
#pragma once

#include "capture/watch.h"
#include "cmd/command.h"
#include "event/selection.h"

/* Over a Selection, and over WatchOptions. */
extern const Option selection_options[], watch_options[];

/* Completes the options, once they are parsed. */
void measuring_settle(const Invocation *invocation, const Selection *selection, bool is_quiet,
                      WatchOptions *options);

/* What -o names; else standard output, if that is a pipe; else perf.data. */
const char *measuring_output_path(const char *given);

/* For -v: each event's attr, on standard error. */
void measuring_show_attrs(const GPtrArray *specs);

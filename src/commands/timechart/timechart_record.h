/* `timechart record`. */
#pragma once

#include "cli/command.h"

/* The parts of a chart that -P and -T choose. They also come before the word "record". */
typedef struct {
    bool only_power, only_tasks;
} ChartParts;

extern const Option chart_part_options[], timechart_record_options[];

/* The invocation's settings are ChartParts. */
bool timechart_record(Invocation *invocation, GError **error);

#include "profile/sched/lanes.h"

Timechart timechart_of(const SystemHistory *history, const TimechartOptions *options)
{
    Timechart chart = {.history = history, .options = options, .lanes = ARRAY_OF(ChartLane)};
    timechart_add_cpus(&chart);
    if (!options->least_threads && !options->processes->len)
        return chart;
    if (history->cpus.slices)
        timechart_add_tasks(&chart);
    timechart_add_io(&chart);
    return chart;
}

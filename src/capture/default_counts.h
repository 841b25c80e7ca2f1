/* What `stat` counts when it is not told. */
#pragma once

#include "event/parse.h"

bool default_counts_add(EventList *list, bool of_whole_cpus, GError **error);
/* What -d adds, when it is given so many times. */
bool detailed_counts_add(EventList *list, unsigned detail, GError **error);

/* Call graphs for the events that were recorded without stacks: report --show-ref-call-graph. */
#pragma once

#include "profile/rows.h"

/* Gives each row of such an event the graph of the row that has the same keys, in the first table
 * with stacks. The rows must have their cells. */
void histogram_lend_graphs(const Histogram *histogram);

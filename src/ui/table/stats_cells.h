/* The Stats of some durations, as cells of a table. */
#pragma once

#include "base/stats.h"
#include "ui/table/printer.h"

/* The ids of the cells, counted from the first. */
enum { STATS_COUNT, STATS_TOTAL, STATS_MIN, STATS_MEAN, STATS_MAX, STATS_ERROR, STATS_CELLS };

static inline void stats_set_cells(TablePrinter *printer, unsigned first, const Stats *stats)
{
    printer_set_unsigned(printer, first + STATS_COUNT, stats->count);
    printer_set_unsigned(printer, first + STATS_TOTAL, stats->total);
    printer_set_unsigned(printer, first + STATS_MIN, stats->least);
    printer_set_unsigned(printer, first + STATS_MEAN, stats_mean(stats));
    printer_set_unsigned(printer, first + STATS_MAX, stats->most);
    printer_set_real(printer, first + STATS_ERROR, stats_error(stats), 2);
}

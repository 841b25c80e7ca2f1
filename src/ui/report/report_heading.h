/* The comments above a report's rows: what was counted, and what is wrong with it. */
#pragma once

#include "profile/histogram.h"

void report_heading_write(const Histogram *histogram, GString *out);
void table_heading_write(const Histogram *histogram, const HistogramTable *table, GString *out);
/* A table's heading in one line. */
void table_title_write(const Query *query, const HistogramTable *table, GString *out);

/* Each kind of core's share of one of a table's events; nothing unless the event is a sum over
 * kinds of core. */
void event_parts_write(const Histogram *histogram, const Event *event, GString *out);

/* How much of the time an estimate of memory accesses could find an address for. */
void estimate_write_shares(const u64 by_certainty[CERTAINTY_COUNT], GString *out);

/* A paragraph for each common kind of quality problem in a table: a sum, then a line for each
 * cause. */
GPtrArray *table_notes(const HistogramTable *table);
void table_notes_write(const HistogramTable *table, const char *margin, GString *out);

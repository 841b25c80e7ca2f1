/* Messages about samples that were lost, or that throttling kept from being taken. */
#pragma once

#include "events/record_stats.h"

/* Why samples were lost, and what to do about it. */
const char *loss_cause(const RecordStats *stats);
const char *loss_advice(const RecordStats *stats);

/* An event with a frequency starts from a period of 1, and is often throttled for that moment. */
#define LEAST_THROTTLED_PERCENT 1.0

/* An estimate is worth no decimals. Something was sampled, so it is never 100. */
static inline int rounded_share(double percent)
{
    return (int)MIN(percent + 0.5, 99);
}

/* Whether enough of the event went unsampled to be worth a warning, or an unknown share did. */
bool throttled_matters(const Throttled *throttled);

/* The event, how often, the share, and in brackets what to do about it. */
void throttled_write(const Throttled *throttled, GString *out);

/* NULL unless the children that -p did not follow had a fair part of the CPU time. */
char *unrecorded_children_warning(u64 unrecorded, u64 recorded);

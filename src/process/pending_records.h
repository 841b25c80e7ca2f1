/* Records for the model, copied out and waiting their turn. */
#pragma once

#include "perfdata/record.h"

GArray *pending_records_new(void);
void pending_records_add(GArray *pending, const Record *record, u64 moment);

/* Hands over those up to `moment`, in time order, and forgets them. */
typedef void RecordTaker(void *context, const Record *record, u64 moment);
void pending_records_apply(GArray *pending, u64 moment, RecordTaker *take, void *context);

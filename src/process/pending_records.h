/* A queue of copied records that are waiting to be applied to the model. */
#pragma once

#include "perfdata/record.h"

GArray *pending_records_new(void);
void pending_records_add(GArray *pending, const Record *record, u64 moment);

/* Passes the records up to `moment` to `take`, in time order, and removes them. */
typedef void RecordTaker(void *context, const Record *record, u64 moment);
void pending_records_apply(GArray *pending, u64 moment, RecordTaker *take, void *context);

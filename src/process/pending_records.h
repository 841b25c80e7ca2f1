/* Records for the model, copied out and waiting their turn. */
#pragma once

#include "perfdata/record.h"

GArray *changes_new(void);
void changes_add(GArray *changes, const Record *record, u64 moment);

/* Hands over those up to `moment`, in time order, and forgets them. */
typedef void ChangeTaker(void *context, const Record *record, u64 moment);
void changes_apply(GArray *changes, u64 moment, ChangeTaker *take, void *context);

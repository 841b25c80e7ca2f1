#include "process/pending_records.h"

typedef struct {
    Record record;
    u64 moment;
} PendingRecord;

static void entry_clear(void *entry)
{
    g_free((void *)((PendingRecord *)entry)->record.bytes);
}

GArray *pending_records_new(void)
{
    GArray *pending = ARRAY_OF(PendingRecord);
    g_array_set_clear_func(pending, entry_clear);
    return pending;
}

void pending_records_add(GArray *pending, const Record *record, u64 moment)
{
    PendingRecord entry = {.record = *record, .moment = moment};
    entry.record.bytes = g_memdup2(record->bytes, record->size);
    g_array_append_val(pending, entry);
}

static int compare_moments(const void *a, const void *b)
{
    return COMPARE(((const PendingRecord *)a)->moment, ((const PendingRecord *)b)->moment);
}

void pending_records_apply(GArray *pending, u64 moment, RecordTaker *take, void *context)
{
    array_sort_if_needed(pending, compare_moments);
    guint applied = 0;
    FOR_EACH(PendingRecord, entry, pending) {
        if (entry->moment > moment)
            break;
        take(context, &entry->record, entry->moment);
        applied++;
    }
    if (applied)
        g_array_remove_range(pending, 0, applied);
}

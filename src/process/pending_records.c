#include "process/pending_records.h"

typedef struct {
    Record record;
    u64 moment;
} Change;

static void change_clear(void *change)
{
    g_free((void *)((Change *)change)->record.bytes);
}

GArray *pending_records_new(void)
{
    GArray *changes = ARRAY_OF(Change);
    g_array_set_clear_func(changes, change_clear);
    return changes;
}

void pending_records_add(GArray *changes, const Record *record, u64 moment)
{
    Change change = {*record, moment};
    change.record.bytes = g_memdup2(record->bytes, record->size);
    g_array_append_val(changes, change);
}

static int compare_moments(const void *a, const void *b)
{
    return COMPARE(((const Change *)a)->moment, ((const Change *)b)->moment);
}

void pending_records_apply(GArray *changes, u64 moment, RecordTaker *take, void *context)
{
    array_sort_if_needed(changes, compare_moments);
    guint applied = 0;
    FOR_EACH(Change, change, changes) {
        if (change->moment > moment)
            break;
        take(context, &change->record, change->moment);
        applied++;
    }
    if (applied)
        g_array_remove_range(changes, 0, applied);
}

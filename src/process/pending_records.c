#include "process/pending_records.h"

#include "base/sort.h"

enum { STORE_SIZE = 64 << 10 };

/* Holds the copies of many records, and is freed with the last of them. */
typedef struct {
    size_t users, size;
    u8 bytes[STORE_SIZE];
} RecordStore;

typedef struct {
    u64 moment, offset;
    RecordStore *store;
    u32 at;
    bool swap;
} PendingRecord;

static void entry_clear(void *entry)
{
    RecordStore *store = ((PendingRecord *)entry)->store;
    if (!--store->users)
        g_free(store);
}

GArray *pending_records_new(void)
{
    GArray *pending = g_array_new(false, false, sizeof(PendingRecord));
    g_array_set_clear_func(pending, entry_clear);
    return pending;
}

void pending_records_add(GArray *pending, const Record *record, u64 moment)
{
    RecordStore *store =
        pending->len ? g_array_index(pending, PendingRecord, pending->len - 1).store : NULL;
    if (!store || record->size > STORE_SIZE - store->size) {
        store = g_new(RecordStore, 1);
        store->users = store->size = 0;
    }
    ARRAY_ADD(PendingRecord, pending, .moment = moment, .offset = record->offset, .store = store,
              .at = (u32)store->size, .swap = record->swap);
    memcpy(store->bytes + store->size, record->bytes, record->size);
    store->size += record->size;
    store->users++;
}

void pending_records_apply(GArray *pending, u64 moment, RecordTaker *take, void *context)
{
    ARRAY_SORT_BY(PendingRecord, moment, pending);
    guint applied = 0;
    FOR_EACH(PendingRecord, entry, pending) {
        if (entry->moment > moment)
            break;
        const Record record =
            record_at(entry->store->bytes + entry->at, entry->swap, entry->offset);
        take(context, &record, entry->moment);
        applied++;
    }
    if (applied)
        g_array_remove_range(pending, 0, applied);
}

#include "record/off_cpu/wait_sums.h"

#include "perfdata/pack.h"
#include "perfdata/sample.h"

/* Its key is the record, with zeros for the time and the period. */
typedef struct {
    u64 time, period;
    SampleLayout layout;
} WaitSum;

static u64 take_word(u8 *at)
{
    const u64 word = load_u64(at, false);
    memset(at, 0, sizeof word);
    return word;
}

void wait_sums_take(WaitSums *sums, const Attr *attr, GByteArray *records, guint start)
{
    const SampleLayout layout = sample_layout(attr->sample_type);
    u8 *record = records->data + start;
    const u64 time = take_word(record + layout.time), period = take_word(record + layout.period);
    sums->earliest = sums->table ? MIN(sums->earliest, time) : time;
    sums->table = sums->table ?: intern_table_new(sizeof(WaitSum));
    WaitSum *sum = intern(sums->table, record, records->len - start);
    *sum =
        (WaitSum){.time = MAX(sum->time, time), .period = sum->period + period, .layout = layout};
    g_byte_array_set_size(records, start);
}

void wait_sums_write(WaitSums *sums, GByteArray *out)
{
    if (!sums->table)
        return;
    FOR_EACH_POINTER(WaitSum, sum, intern_values(sums->table)) {
        const Bytes record = intern_key(sums->table, sum);
        const guint start = out->len;
        pack_bytes(out, record.data, record.size);
        memcpy(out->data + start + sum->layout.time, &sum->time, sizeof sum->time);
        memcpy(out->data + start + sum->layout.period, &sum->period, sizeof sum->period);
    }
    wait_sums_clear(sums);
}

void wait_sums_clear(WaitSums *sums)
{
    g_clear_pointer(&sums->table, intern_table_free);
}

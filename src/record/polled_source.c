#include "record/polled_source.h"

#include "perfdata/sample.h"
#include "record/filter/sample_filter.h"

bool polled_source_open(PolledSource *source, const OpenRequest *request,
                        const TargetOptions *options, GError **error)
{
    Target target;
    const bool is_open =
        target_init(&target, options, false, error) &&
        counters_open(&source->counters, request, &target, 0, message_discard, error);
    target_clear(&target);
    return is_open;
}

bool polled_source_map(PolledSource *source, const GPtrArray *specs, RingSizes *sizes,
                       GError **error)
{
    if (sample_filter_is_needed(specs))
        return fail(error, ERROR_UNSUPPORTED, "the term nr is only for perch's commands");
    if (!(source->rings = rings_open(&source->counters, sizes, error)))
        return false;
    rings_header_init(&source->header, specs);
    source->bytes = g_byte_array_new();
    source->records = ARRAY_OF(PolledRecord);
    return true;
}

void polled_source_clear(PolledSource *source)
{
    counters_clear(&source->counters);
    if (!source->rings)
        return;
    g_array_unref(source->rings);
    header_clear(&source->header);
    g_byte_array_unref(source->bytes);
    g_array_unref(source->records);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const PolledRecord *)a)->time, ((const PolledRecord *)b)->time);
}

static bool drain(PolledSource *source)
{
    g_byte_array_set_size(source->bytes, 0);
    g_array_set_size(source->records, source->next = 0);
    FOR_EACH(Ring, ring, source->rings)
        ring_drain(ring, source->bytes);
    Cursor rest = cursor_over(bytes_in(source->bytes), false);
    for (PolledRecord each; record_next(&rest, &each.record);) {
        each.event =
            header_event_of(&source->header, &each.record) ?: source->header.events->pdata[0];
        g_assert(each.event);
        each.time = record_time(&each.record, each.event);
        g_array_append_val(source->records, each);
    }
    array_sort_if_needed(source->records, compare_times);
    return source->records->len;
}

const PolledRecord *polled_source_next(PolledSource *source)
{
    return source->next < source->records->len || drain(source)
               ? &g_array_index(source->records, PolledRecord, source->next++)
               : NULL;
}

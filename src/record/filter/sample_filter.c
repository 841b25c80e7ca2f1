#include "record/filter/sample_filter.h"

#include "perfdata/pack.h"
#include "record/filter/sample_condition.h"

#include <stdatomic.h>

typedef struct {
    GArray *conditions; /* or NULL */
    u64 most;           /* 0: any number */
    _Atomic u64 passed, left_out;
} EventFilter;

struct SampleFilter {
    const Header *header;
    EventFilter events[];
};

bool sample_filter_is_needed(const GPtrArray *specs)
{
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->sampling.filter || spec->sampling.most_samples)
            return true;
    return false;
}

SampleFilter *sample_filter_new(const GPtrArray *specs, const Header *header, GError **error)
{
    g_autoptr(SampleFilter) filter =
        g_malloc0(sizeof(SampleFilter) + specs->len * sizeof(EventFilter));
    filter->header = header;
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        EventFilter *own = &filter->events[spec->event.index];
        own->most = spec->sampling.most_samples;
        if (spec->sampling.filter && !(own->conditions = sample_conditions_parse(spec, error)))
            return NULL;
    }
    return g_steal_pointer(&filter);
}

void sample_filter_free(SampleFilter *filter)
{
    FOR_EACH_POINTER(Event, event, filter->header->events)
        g_clear_pointer(&filter->events[event->index].conditions, g_array_unref);
    g_free(filter);
}

static bool keeps(SampleFilter *filter, const Record *record)
{
    const Event *event =
        record->type == PERF_RECORD_SAMPLE ? header_event_of(filter->header, record) : NULL;
    if (!event)
        return true;
    EventFilter *own = &filter->events[event->index];
    Sample sample;
    const bool holds = !own->conditions || !sample_decode(record, event, &sample) ||
                       sample_conditions_hold(own->conditions, &sample);
    if (holds && (!own->most || own->passed++ < own->most))
        return true;
    own->left_out++;
    return false;
}

void sample_filter_apply(SampleFilter *filter, GByteArray *records, guint start)
{
    guint end = start;
    Cursor rest = cursor_over(bytes_from(records, start), false);
    for (Record record; record_next(&rest, &record);) {
        if (!keeps(filter, &record))
            continue;
        memmove(records->data + end, record.bytes, record.size);
        end += record.size;
    }
    g_byte_array_set_size(records, end);
}

bool sample_filter_is_exhausted(const SampleFilter *filter)
{
    FOR_EACH_POINTER(Event, event, filter->header->events) {
        const EventFilter *own = &filter->events[event->index];
        if (!own->most || own->passed < own->most)
            return false;
    }
    return true;
}

void sample_filter_take_counts(SampleFilter *filter, GByteArray *out)
{
    FOR_EACH_POINTER(Event, event, filter->header->events) {
        const u64 count = atomic_exchange(&filter->events[event->index].left_out, 0);
        if (!count)
            continue;
        const guint start = out->len;
        pack_lost_samples(out, event, count);
        const Record record = record_at(out->data + start, false, 0);
        record_set_misc(&record, MISC_FILTERED_SAMPLES);
    }
}

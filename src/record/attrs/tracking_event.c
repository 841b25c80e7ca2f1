#include "record/attrs/tracking_event.h"

#define TRACKING_FIELDS \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define ALWAYS_TRACKED (ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK)

bool events_sample_kernel(const GPtrArray *specs)
{
    FOR_EACH_POINTER(Event, event, specs)
        if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL))
            return true;
    return false;
}

EventSpec *tracking_event_new(const GPtrArray *specs, const SamplingOptions *options)
{
    const EventSpec *first = specs->pdata[0];
    bool wants_data = choice_or(options->maps_data, options->data_mappings),
         wants_ksymbols = events_sample_kernel(specs);
    Choice inherit = first->sampling.inherit;
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        /* perf's unwinders find a binary's CFI through its data mappings. */
        wants_data |=
            attr_copies_stacks(&spec->event.attr) && !attr_is_to_be_unwound(&spec->event.attr);
        wants_ksymbols &= !spec->tracks_kernel;
        inherit = spec->sampling.inherit == CHOICE_YES ? CHOICE_YES
                  : inherit == CHOICE_NO               ? spec->sampling.inherit
                                                       : inherit;
    }
    EventSpec *tracking_event = event_spec_new(&(Attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .period = 1,
        .clockid = first->event.attr.clockid,
        .sample_type = first->event.attr.sample_type & TRACKING_FIELDS,
        .read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,
        .flags =
            ALWAYS_TRACKED | ATTR_SAMPLE_ID_ALL | (first->event.attr.flags & ATTR_USE_CLOCKID) |
            ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | (wants_data ? ATTR_MMAP_DATA : 0) |
            (options->omits_build_ids || options->maps_build_ids == CHOICE_NO ? 0 : ATTR_BUILD_ID) |
            (wants_ksymbols ? ATTR_KSYMBOL : 0) | (options->namespaces ? ATTR_NAMESPACES : 0) |
            (options->cgroups ? ATTR_CGROUP : 0),
    });
    tracking_event->sampling.inherit = inherit;
    tracking_event->typed = first->typed;
    event_set_name(&tracking_event->event, first->event.name, RECORD_MAX_SIZE);
    return tracking_event;
}

void tracking_event_merge(const EventSpec *tracking_event, Event *first)
{
    first->attr.flags |=
        tracking_event->event.attr.flags & (ALWAYS_TRACKED | ATTR_MMAP_DATA | ATTR_BUILD_ID |
                                            ATTR_NAMESPACES | ATTR_CGROUP | ATTR_KSYMBOL);
    g_array_append_vals(first->ids, tracking_event->event.ids->data,
                        tracking_event->event.ids->len);
}

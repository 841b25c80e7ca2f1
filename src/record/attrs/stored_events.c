#include "record/attrs/stored_events.h"

#include "events/spec.h"

static Attr stored_attr(const EventSpec *spec, const SamplingOptions *options)
{
    Attr attr = spec->event.attr;
    if (attr_is_to_be_unwound(&attr) || spec->wait) {
        const bool keeps_registers = options->user_registers && !spec->wait;
        attr.sample_type &=
            ~(u64)(PERF_SAMPLE_STACK_USER | (keeps_registers ? 0 : PERF_SAMPLE_REGS_USER));
        attr.sample_regs_user = keeps_registers ? attr.sample_regs_user : 0;
    }
    /* Even where switches may not be sampled, a long wait gets its stack from /proc. */
    if (spec->wait) {
        attr.sample_stack_user = attr_is_dummy(&attr) ? LARGEST_STACK_COPY : attr.sample_stack_user;
        attr.config = PERF_COUNT_SW_BPF_OUTPUT;
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr.flags |= options->only_kernel_stacks         ? ATTR_EXCLUDE_CALLCHAIN_USER
                      : options->waits_have_kernel_stacks ? 0
                                                          : ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    }
    return attr;
}

GPtrArray *stored_events_new(const GPtrArray *specs, const SamplingOptions *options)
{
    GPtrArray *events = POINTERS_FREED_BY(event_free);
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        Event event = spec->event;
        /* Both kinds of wait get their stacks from the WAIT_ASLEEP event, which comes just
         * before. */
        event.attr =
            stored_attr(spec->wait == WAIT_FOR_CPU ? specs->pdata[event.index - 1] : spec, options);
        event.name = g_strdup(event.name);
        event.group_name = g_strdup(event.group_name);
        event.ids = g_array_ref(event.ids);
        g_ptr_array_add(events, g_memdup2(&event, sizeof event));
    }
    return events;
}

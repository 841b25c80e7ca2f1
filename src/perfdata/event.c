#include "perfdata/event.h"

#include "base/text.h"

Event *event_new(const Attr *attr)
{
    Event *event = g_new0(Event, 1);
    event->attr = *attr;
    event->ids = ARRAY_OF(u64);
    return event;
}

void event_clear(Event *event)
{
    g_array_unref(event->ids);
    g_free(event->name);
    g_free(event->group_name);
}

void event_free(Event *event)
{
    event_clear(event);
    g_free(event);
}

/* Escapes the name once here, as it is printed in many places. */
void event_set_name(Event *event, const char *name, size_t most)
{
    g_autofree char *untrusted = g_strndup(name, strnlen(name, most));
    g_free(event->name);
    event->name = text_dup_printable(untrusted);
}

u64 event_interval(const Event *event)
{
    const Attr *attr = &event->attr;
    if (attr->flags & ATTR_FREQ)
        return attr->period && (attr->type != PERF_TYPE_SOFTWARE || attr_is_clock(attr)) &&
                       attr->type != PERF_TYPE_TRACEPOINT
                   ? NS_PER_SECOND / attr->period
                   : 0;
    return attr_is_clock(attr) ? attr->period : 0;
}

u32 event_group_end(const GPtrArray *events, u32 leader)
{
    u32 end = leader + 1;
    while (end < events->len && ((const Event *)events->pdata[end])->leader == leader)
        end++;
    return end;
}

WaitKind event_wait_kind(const Event *event)
{
    if (event->attr.type != PERF_TYPE_SOFTWARE || event->attr.config != PERF_COUNT_SW_BPF_OUTPUT)
        return WAIT_NONE;
    return g_strcmp0(event->name, SLEEP_EVENT_NAME) == 0   ? WAIT_ASLEEP
           : g_strcmp0(event->name, QUEUE_EVENT_NAME) == 0 ? WAIT_FOR_CPU
                                                           : WAIT_NONE;
}

const Event *event_sampler(const GPtrArray *events, const Event *event)
{
    if (event->attr.sample_type & PERF_SAMPLE_READ && !event->attr.period)
        FOR_EACH_POINTER(Event, member, events)
            if (member->leader == event->leader && member->attr.period)
                return member;
    return event;
}

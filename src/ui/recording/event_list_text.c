#include "ui/recording/event_list_text.h"

#include "base/text.h"
#include "ui/recording/attr_text.h"

void group_text_write(const Header *header, const Event *leader, GString *out)
{
    text_untrusted(out, leader->group_name);
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->leader == leader->index)
            g_string_append_printf(out, "%c%s", event == leader ? '{' : ',', event->name);
    text_char(out, '}');
}

static void write_trace_fields(const Tracepoint *tracepoint, GString *out)
{
    const char *separator = "trace_fields: ";
    FOR_EACH(TraceField, field, tracepoint->fields) {
        text_add(out, separator);
        text_untrusted(out, field->name);
        separator = ",";
    }
}

static void write_event(const Session *session, const Event *event, const EventListLayout *layout,
                        GString *out)
{
    const Tracepoint *tracepoint = session_tracepoint(session, event->index);
    text_add(out, event->name);
    if (layout->shows_attrs) {
        text_add(out, ": ");
        attr_text_write(&event->attr, ": ", out);
    } else if (layout->shows_frequency) {
        g_string_append_printf(out, ": sample_%s=%" PRIu64,
                               event->attr.flags & ATTR_FREQ ? "freq" : "period",
                               event->attr.period);
    }
    if (!layout->shows_trace_fields)
        return;
    text_add(out, layout->shows_attrs || layout->shows_frequency ? ", " : ": ");
    if (tracepoint && tracepoint->fields->len)
        write_trace_fields(tracepoint, out);
    else
        text_add(out, event->attr.type == PERF_TYPE_TRACEPOINT ? "(no trace field)"
                                                               : "(not a tracepoint)");
}

void event_list_text_write(const Session *session, const EventListLayout *layout, GString *out)
{
    FOR_EACH_POINTER(Event, event, session->header->events) {
        if (layout->shows_groups && event->leader != event->index)
            continue;
        if (layout->shows_groups && event->group_name)
            group_text_write(session->header, event, out);
        else
            write_event(session, event, layout, out);
        text_char(out, '\n');
    }
}

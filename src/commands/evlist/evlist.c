#include "base/text.h"
#include "cli/shared_options/input.h"
#include "ui/recording/attr_text.h"
#include "ui/recording/header_text.h"

typedef struct {
    InputSettings input;
    bool shows_attrs, shows_frequency, shows_groups, shows_trace_fields;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'F', "freq", NULL, "show how often each was sampled", AT(shows_frequency), option_flag},
    {'v', "verbose", NULL, "show all that the kernel was asked for", AT(shows_attrs), option_flag},
    {'g', "group", NULL, "show groups", AT(shows_groups), option_flag},
    {0, "trace-fields", NULL, "show the fields of tracepoints", AT(shows_trace_fields),
     option_flag},
    OPTIONS_END,
};

static void write_trace_fields(const Tracepoint *tracepoint, GString *out)
{
    const char *separator = "trace_fields: ";
    FOR_EACH(TraceField, field, tracepoint->fields) {
        text_add(out, separator);
        text_untrusted(out, field->name);
        separator = ",";
    }
}

static void write_event(const Session *session, const Event *event, const Settings *settings,
                        GString *out)
{
    const Tracepoint *tracepoint = session_tracepoint(session, event->index);
    text_add(out, event->name);
    if (settings->shows_attrs) {
        text_add(out, ": ");
        attr_text_write(&event->attr, ": ", out);
    } else if (settings->shows_frequency) {
        g_string_append_printf(out, ": sample_%s=%" PRIu64,
                               event->attr.flags & ATTR_FREQ ? "freq" : "period",
                               event->attr.period);
    }
    if (!settings->shows_trace_fields)
        return;
    text_add(out, settings->shows_attrs || settings->shows_frequency ? ", " : ": ");
    if (tracepoint && tracepoint->fields->len)
        write_trace_fields(tracepoint, out);
    else
        text_add(out, event->attr.type == PERF_TYPE_TRACEPOINT ? "(no trace field)"
                                                               : "(not a tracepoint)");
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_excludes(invocation, "group", "freq verbose trace-fields", error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_POINTER(Event, event, session->header->events) {
        if (settings.shows_groups && event->leader != event->index)
            continue;
        if (settings.shows_groups && event->group_name)
            group_text_write(session->header, event, text);
        else
            write_event(session, event, &settings, text);
        text_char(text, '\n');
    }
    terminal_write(&invocation->terminal, text);
    return input_finish(invocation, session);
}

static const Example examples[] = {
    {"evlist", "the events of perf.data"},
    {"evlist -v", "all that the kernel was asked for"},
    {0},
};

const Command command_evlist = {
    .name = "evlist",
    .summary = "List the events of a recording",
    .options = options,
    .examples = examples,
    .run = run,
};

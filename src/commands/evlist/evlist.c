#include "cli/shared_options/input.h"
#include "ui/recording/event_list_text.h"

typedef struct {
    InputSettings input;
    EventListLayout layout;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {.offset = AT(input), .include = file_options},
    {'F', "freq", NULL, "show how often each was sampled", AT(layout.shows_frequency), option_flag},
    {'v', "verbose", NULL, "show all that the kernel was asked for", AT(layout.shows_attrs),
     option_flag},
    {'g', "group", NULL, "show groups", AT(layout.shows_groups), option_flag},
    {0, "trace-fields", NULL, "show the fields of tracepoints", AT(layout.shows_trace_fields),
     option_flag},
    OPTIONS_END,
};

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input = INPUT_DEFAULTS};
    const EventListLayout *layout = &settings.layout;
    if (!invocation_parse(invocation, &settings, error))
        return false;
    if (!invocation_excludes(invocation, "group", "freq verbose trace-fields", error))
        return false;
    g_autoptr(Session) session = input_open(invocation, &settings.input, error);
    if (!session)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    event_list_text_write(session, layout, text);
    terminal_write(&invocation->terminal, text);
    return input_finish(invocation, &settings.input, session);
}

const Command command_evlist = {
    .name = "evlist",
    .summary = "List the events of a recording",
    .options = options,
    .run = run,
};

#include "engine/event_switch.h"

#include "base/error.h"

/* The name may leave out the modifiers, which the recorder adds to what the user typed. */
static bool is_named(const Event *event, const char *name)
{
    if (!name || !g_str_has_prefix(event->name, name))
        return false;
    const char *rest = event->name + strlen(name);
    return !*rest || (*rest == ':' && event->attr.type != PERF_TYPE_TRACEPOINT);
}

static bool check_name(const char *option, const char *name, const Header *header, GError **error)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (is_named(event, name))
            return true;
    return !name ||
           fail(error, ERROR_NOT_FOUND,
                "--%s: %s is not among the recorded events (add it with -e)", option, name);
}

bool event_switch_check(const EventSwitchOptions *options, const Header *header, GError **error)
{
    if (options->shows_own && !event_switch_is_used(options))
        return fail(error, ERROR_INVALID, "--show-on-off-events needs --switch-on or --switch-off");
    return check_name("switch-on", options->on, header, error) &&
           check_name("switch-off", options->off, header, error);
}

bool event_switch_admits(EventSwitch *state, const Event *event)
{
    const EventSwitchOptions *options = state->options;
    if (!is_named(event, state->is_on ? options->off : options->on))
        return state->is_on;
    state->is_on = !state->is_on;
    return options->shows_own;
}

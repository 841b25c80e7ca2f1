#include "event/parse.h"

#include "base/error.h"
#include "event/names.h"
#include "system/tracefs.h"

#include <errno.h>

#define EXCLUDE_ALL_LEVELS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)

static bool apply_modifiers(const char *modifiers, Event *event, GError **error)
{
    u64 counted = 0, precision = 0;
    for (const char *letter = modifiers; *letter; letter++) {
        if (*letter == 'u')
            counted |= ATTR_EXCLUDE_USER;
        else if (*letter == 'k')
            counted |= ATTR_EXCLUDE_KERNEL;
        else if (*letter == 'h')
            counted |= ATTR_EXCLUDE_HV;
        else if (*letter == 'p' && precision < 3)
            precision++;
        else if (*letter == 'P')
            event->wants_most_precision = true;
        else
            return fail(
                error,
                "the event modifier '%c' is not supported (perch has u, k, h, P and up to three p)",
                *letter);
    }
    precision = event->wants_most_precision ? 3 : precision;
    event->attr.flags |= (counted ? EXCLUDE_ALL_LEVELS & ~counted : 0) | precision
                                                                             << ATTR_PRECISE_SHIFT;
    return true;
}

static bool look_up_tracepoint(const char *system, const char *name, int *tracefs, Attr *attr,
                               GError **error)
{
    if (*tracefs < 0 && (*tracefs = tracefs_open(error)) < 0)
        return false;
    g_autofree char *full_name = g_strconcat(system, ":", name, NULL);
    g_autoptr(GBytes) id = tracefs_read_event_file(*tracefs, full_name, "id");
    if (!id && errno == EACCES)
        return fail(error, "no permission to look up the tracepoint '%s' (run perch as root)",
                    full_name);
    if (!id)
        return fail(error, "unknown event '%s': this kernel has no such tracepoint", full_name);
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->config = g_ascii_strtoull(g_bytes_get_data(id, NULL), NULL, 10);
    return true;
}

static bool parse_event(Event *event, int *tracefs, GError **error)
{
    const char *text = event->name;
    Attr *attr = &event->attr;
    if (strpbrk(text, "{}/*?") || g_str_has_prefix(text, "mem:"))
        return fail(
            error,
            "cannot use the event '%s': groups, PMU terms, globs and breakpoints are not supported",
            text);
    g_auto(GStrv) parts = g_strsplit(text, ":", 3);
    if (!parts[0])
        return fail(error, "an event's name is missing from the list");
    if (event_name_lookup(parts[0], attr))
        return !parts[1] || apply_modifiers(strchr(text, ':') + 1, event, error);
    if (!parts[1])
        return fail(error,
                    "unknown event '%s' (try cycles, cpu-clock, page-faults, or a tracepoint such "
                    "as sched:sched_switch)",
                    text);
    return look_up_tracepoint(parts[0], parts[1], tracefs, attr, error) &&
           (!parts[2] || apply_modifiers(parts[2], event, error));
}

bool event_list_parse(const char *text, GPtrArray *events, int *tracefs, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!items[0])
        return fail(error, "the list of events is empty");
    for (char **item = items; *item; item++) {
        Event *event = event_new(&(Attr){0});
        event->name = g_strdup(g_strstrip(*item));
        event->index = event->leader = events->len;
        g_ptr_array_add(events, event);
        if (!parse_event(event, tracefs, error))
            return false;
    }
    return true;
}

char *event_tracepoint_name(const Event *event)
{
    const char *end = strchrnul(strchr(event->name, ':') + 1, ':');
    return g_strndup(event->name, (size_t)(end - event->name));
}

#include "events/parse/parse.h"

#include "base/error.h"
#include "events/groups.h"
#include "events/parse/resolve.h"
#include "perfdata/header.h"

static bool check_is_supported(const EventSpec *spec, const EventSources *sources, GError **error)
{
    const char *trace = pmus_unsupported_trace(sources->pmus, &spec->event.attr);
    return !trace || fail(error, ERROR_UNSUPPORTED,
                          "%s gives %s, which perch does not record (use perf record for that, or "
                          "sample with -e cycles, and -b for the last branches)",
                          spec->typed, trace);
}

static bool add_items(EventList *list, const char *text, bool is_libpfm, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GPtrArray) topdown = POINTERS_FREED_BY(event_spec_free);
    const ItemSyntax *items = syntax_parse_list(text, &arena, error);
    for (const ItemSyntax *item = items; item; item = item->next) {
        g_autoptr(GPtrArray) found = POINTERS_FREED_BY(event_spec_free);
        size_t offset;
        if (!item_resolve(list, item, is_libpfm, found, &offset, error)) {
            error_point_at(error, text, offset);
            return false;
        }
        FOR_EACH_POINTER(EventSpec, spec, found)
            if (!check_is_supported(spec, &list->sources, error))
                return false;
        if (item->name.text)
            event_list_add_group(list, found, item->name.text);
        else
            event_list_add_singly(list, found, topdown);
        if (list->specs->len > MOST_EVENTS)
            return fail(error, ERROR_EXHAUSTED, "there are over %d events", MOST_EVENTS);
    }
    event_list_add_group(list, topdown, "");
    return items;
}

static bool add_all_or_none(EventList *list, const char *text, bool is_libpfm, GError **error)
{
    const guint before = list->specs->len;
    const bool is_parsed = add_items(list, text, is_libpfm, error);
    if (!is_parsed)
        g_ptr_array_set_size(list->specs, (gint)before);
    return is_parsed;
}

bool event_list_parse(EventList *list, const char *text, GError **error)
{
    return add_all_or_none(list, text, false, error);
}

bool event_list_parse_libpfm(EventList *list, const char *text, GError **error)
{
    return add_all_or_none(list, text, true, error);
}

unsigned event_list_try(EventList *list, const char *text)
{
    const guint before = list->specs->len;
    event_list_parse(list, text, NULL);
    const unsigned count = list->specs->len - before;
    g_ptr_array_set_size(list->specs, (gint)before);
    return count;
}

void event_list_group_all(EventList *list)
{
    g_autoptr(GPtrArray) members = list->specs;
    list->specs = POINTERS_FREED_BY(event_spec_free);
    event_list_add_group(list, members, "");
}

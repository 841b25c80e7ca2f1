#include "probe/marker_events.h"

#include "base/file/file.h"
#include "base/text.h"
#include "events/parse/syntax.h"
#include "probe/probe_cache.h"
#include "probe/probe_option.h"
#include "symbols/program/sdt_markers.h"
#include "system/tracefs.h"

bool marker_events_may_be_in(const char *list)
{
    return strstr(list, SDT_PREFIX) || strchr(list, '%');
}

/* One that `probe` has added already is an ordinary tracepoint. */
static bool is_marker(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 3);
    if (name[0] == '%' || !g_str_has_prefix(name, SDT_PREFIX) || !parts[1])
        return name[0] == '%';
    auto_fd tracefs = tracefs_open(NULL);
    g_autoptr(GPtrArray) added =
        tracefs >= 0 ? tracefs_find_events(tracefs, parts[0], parts[1]) : NULL;
    return !added || !added->len;
}

static bool file_has_marker(const char *path, const char *pattern)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    g_autoptr(GArray) markers = sdt_markers_list(file);
    FOR_EACH(SdtMarker, marker, markers) {
        g_autofree char *event = sdt_marker_event_name(marker);
        if (sdt_event_is_named(event, pattern))
            return true;
    }
    return false;
}

/* The cache is for what a program loads later or runs, and for a whole system. */
static GPtrArray *files_with_marker(LoadedFiles *files, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = loaded_files_paths(files);
    FOR_EACH_POINTER(char, path, paths)
        if (file_has_marker(path, pattern))
            g_ptr_array_add(found, path);
    g_autoptr(GArray) cached = found->len ? ARRAY_OF(CachedProbe) : probe_cache_markers();
    FOR_EACH(CachedProbe, marker, cached)
        if (sdt_event_is_named(marker->event, pattern) &&
            !g_ptr_array_find(found, marker->file, NULL))
            g_ptr_array_add(found, (char *)marker->file);
    return found;
}

/* A term "argN=TYPE" is an argument of the probe. The others are for its event. */
static void sort_terms(const Term *term, GString *spec, GString *terms)
{
    for (; term; term = term->next) {
        const char *name = term->name.text, *value = term->value.text;
        if (value && text_matches_any(name, "arg[1-9] arg1[0-9]"))
            g_string_append_printf(spec, " %s:%s", name, value);
        else if (value)
            g_string_append_printf(terms, "%s%s='%s'", terms->len ? "," : "", name, value);
        else
            g_string_append_printf(terms, "%s%s", terms->len ? "," : "", name);
    }
}

static char *add_marker(TemporaryProbes *probes, const EventSyntax *event, LoadedFiles *files,
                        MessageFunction *notify, GError **error)
{
    g_autofree char *pattern = g_strdup(event->name.text + (event->name.text[0] == '%'));
    char *colon = strchr(pattern, ':'), *second = colon ? strchr(colon + 1, ':') : NULL;
    if (second)
        *second = '\0';
    g_autoptr(GPtrArray) paths = files_with_marker(files, pattern);
    if (!paths->len)
        return fail_null(error, ERROR_NOT_FOUND,
                         "neither the program, its libraries nor the build-id cache has the marker "
                         "%s (give the file that has it to 'perch buildid-cache --add', and see "
                         "'perch list sdt')",
                         pattern);
    g_autoptr(GString) spec = g_string_append(g_string_new("%"), pattern),
                       terms = g_string_new(NULL), events = g_string_new(NULL);
    sort_terms(event->terms, spec, terms);
    FOR_EACH_POINTER(char, path, paths) {
        const TemporaryProbeSpec probe = {.file = path,
                                          .spec = spec->str,
                                          .terms = terms->str,
                                          .modifiers = second ? second + 1 : event->modifiers.text};
        if (!probe_option_add_in(probes, &probe, events, notify, error))
            return NULL;
    }
    return g_strdup(events->str);
}

char *marker_events_add(TemporaryProbes *probes, const char *list, LoadedFiles *files,
                        MessageFunction *notify, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) result = g_string_new(NULL);
    size_t copied = 0;
    /* A list that does not parse stays as it is, and the parser of events explains it. */
    for (const ItemSyntax *item = syntax_parse_list(list, &arena, NULL); item; item = item->next) {
        for (const EventSyntax *event = item->events; event; event = event->next) {
            if (!is_marker(event->name.text))
                continue;
            g_autofree char *events = add_marker(probes, event, files, notify, error);
            if (!events)
                return NULL;
            text_bytes(result, list + copied, event->whole.at - copied);
            text_add(result, events);
            copied = event->whole.at + strlen(event->whole.text);
        }
    }
    return g_strconcat(result->str, list + copied, NULL);
}

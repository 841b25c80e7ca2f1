#include "commands/list/listing_text.h"

#include "base/text.h"
#include "system/tracefs.h"

#include <jansson.h>

enum { NAME_WIDTH = 50, INDENT = 7, LINE_WIDTH = 100 };

static const char *const kind_names[LISTED_KIND_COUNT] = {
    [LISTED_HARDWARE] = "Hardware event",
    [LISTED_SOFTWARE] = "Software event",
    [LISTED_TOOL] = "Tool event",
    [LISTED_SENSOR] = "Sensor event",
    [LISTED_CACHE] = "Hardware cache event",
    [LISTED_PMU] = "Kernel PMU event",
    [LISTED_VENDOR] = "Vendor event",
    [LISTED_FORM] = "Raw event descriptor",
    [LISTED_TRACEPOINT] = "Tracepoint event",
    [LISTED_METRIC] = "Metric",
    [LISTED_METRIC_GROUP] = "Metric group",
    [LISTED_SDT] = "SDT event",
    [LISTED_LIBPFM] = "libpfm4 event",
};

/* The declarations of a tracepoint's fields, without the common_ ones. */
static char *fields_of(int tracefs, const char *tracepoint)
{
    g_autoptr(GBytes) format = tracefs_read_event_file(tracefs, tracepoint, "format");
    GString *fields = g_string_new(NULL);
    for (const char *at = format ? g_bytes_get_data(format, NULL) : "";
         at && (at = strstr(at, "\tfield:"));) {
        at += strlen("\tfield:");
        g_autofree char *field = g_strndup(at, strcspn(at, ";"));
        if (!strstr(field, " common_"))
            g_string_append_printf(fields, fields->len ? ", %s" : "%s", field);
    }
    return g_string_free(fields, false);
}

static char *definition_of(const ListedEvent *entry, const ListingLayout *layout)
{
    if (entry->kind == LISTED_TRACEPOINT)
        return layout->shows_definitions ? fields_of(layout->tracefs, entry->name) : NULL;
    if (entry->kind == LISTED_PMU || (entry->kind == LISTED_VENDOR && entry->definition))
        return g_strdup_printf("%s/%s/", entry->pmu, entry->definition);
    return g_strdup(entry->definition);
}

static void write_paragraph(const char *text, GString *out)
{
    g_auto(GStrv) words = g_strsplit_set(text ?: "", " \n\t", -1);
    size_t start = out->len;
    for (char **word = words; *word; word++) {
        if (out->len > start && out->len - start + strlen(*word) >= LINE_WIDTH) {
            text_char(out, '\n');
            start = out->len;
        }
        text_repeat(out, ' ', !**word ? 0 : out->len == start ? INDENT : 1);
        text_untrusted(out, *word);
    }
    text_add(out, out->len > start ? "\n" : "");
}

static void write_entry(const ListedEvent *entry, const ListingLayout *layout, GString *out)
{
    const bool is_on_one_kind = entry->kind >= LISTED_VENDOR && entry->kind != LISTED_FORM &&
                                entry->pmu && !str_equal(entry->pmu, "cpu");
    g_autofree char *names =
        g_strjoin(" OR ", entry->name, entry->kind == LISTED_PMU ? NULL : entry->alias, NULL);
    g_autofree char *line =
        g_strdup_printf("  %-*s [%s%s%s]", NAME_WIDTH, names, kind_names[entry->kind],
                        is_on_one_kind ? ", " : "", is_on_one_kind ? entry->pmu : "");
    text_untrusted(out, line);
    text_char(out, '\n');
    if (layout->shows_briefs || layout->shows_details)
        write_paragraph((layout->shows_details || !entry->brief || !*entry->brief) &&
                                entry->details && *entry->details
                            ? entry->details
                            : entry->brief,
                        out);
    g_autofree char *definition = layout->shows_definitions ? definition_of(entry, layout) : NULL;
    write_paragraph(definition, out);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_string(text));
}

/* The keys are those of `perf list --json`. */
static json_t *object_of(const ListedEvent *entry, const ListingLayout *layout)
{
    json_t *object = json_object();
    g_autofree char *definition = definition_of(entry, layout);
    const bool is_metric = entry->kind == LISTED_METRIC;
    set_text(object,
             is_metric                            ? "MetricName"
             : entry->kind == LISTED_METRIC_GROUP ? "MetricGroup"
                                                  : "EventName",
             entry->name);
    set_text(object, "EventAlias", entry->alias);
    set_text(object, "EventType",
             entry->kind < LISTED_METRIC || entry->kind >= LISTED_SDT ? kind_names[entry->kind]
                                                                      : NULL);
    set_text(object, "Unit", entry->pmu);
    set_text(object, is_metric ? "MetricGroup" : "Topic", entry->topic);
    set_text(object, "BriefDescription", entry->brief);
    set_text(object, "PublicDescription", entry->details);
    set_text(object,
             is_metric                          ? "MetricExpr"
             : entry->kind == LISTED_TRACEPOINT ? "Fields"
                                                : "Encoding",
             definition);
    set_text(object, "Deprecated", entry->is_deprecated ? "1" : NULL);
    return object;
}

static void write_json(const GArray *entries, const ListingLayout *layout, GString *out)
{
    json_t *list = json_array();
    FOR_EACH(ListedEvent, entry, entries)
        if (entry->kind != LISTED_FORM)
            json_array_append_new(list, object_of(entry, layout));
    char *text = json_dumps(list, JSON_INDENT(2));
    g_string_append_printf(out, "%s\n", text);
    free(text);
    json_decref(list);
}

void listing_text_write(const GArray *entries, const ListingLayout *layout, GString *out)
{
    if (layout->is_json) {
        write_json(entries, layout, out);
        return;
    }
    FOR_EACH(ListedEvent, entry, entries) {
        if (!layout->is_raw) {
            text_add(out, out->len && entry[-1].kind != entry->kind ? "\n" : "");
            write_entry(entry, layout, out);
        } else if (entry->kind != LISTED_FORM) {
            text_untrusted(out, entry->name);
            text_char(out, ' ');
        }
    }
    text_add(out, layout->is_raw ? "\n" : "");
}

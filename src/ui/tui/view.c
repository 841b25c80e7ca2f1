#include "ui/tui/view.h"

#include "base/file/output_file.h"
#include "ui/report/report_heading.h"
#include "ui/short_name.h"
#include "ui/warnings.h"

#include <sys/stat.h>

View *browser_view(Browser *browser)
{
    View *view = browser->views->pdata[browser->views->len - 1];
    if (view->generation != browser->generation && view->class->update)
        view->class->update(view, browser);
    view->generation = browser->generation;
    return view;
}

void browser_push(Browser *browser, View *view)
{
    g_ptr_array_add(browser->views, view);
}

void browser_pop(Browser *browser)
{
    browser->first_view = browser->views->len > 2 ? browser->first_view : NULL;
    if (browser->views->len > 1)
        g_ptr_array_remove_index(browser->views, browser->views->len - 1);
    else
        browser->is_over = true;
}

GPtrArray *browser_warnings(const Browser *browser)
{
    const HistogramTable *table = histogram_view_table(&browser->shown);
    GPtrArray *warnings = table ? table_notes(table) : POINTERS_FREED_BY(g_free);
    g_ptr_array_extend_and_steal(warnings, warnings_list(browser_session(browser), false));
    return warnings;
}

void browser_invalidate_views(Browser *browser)
{
    g_autoptr(GPtrArray) warnings = browser_warnings(browser);
    browser->warning_count = warnings->len;
    browser->generation++;
}

void browser_rebuild(Browser *browser)
{
    histogram_view_rebuild(&browser->shown);
    browser_invalidate_views(browser);
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_untrusted(g_string_truncate(browser->message, 0), message);
}

GPtrArray *browser_bindings(Browser *browser)
{
    const View *view = browser_view(browser);
    const Binding *tables[] = {view->bindings,
                               view->class->is_of_rows ? browser->row_bindings : NULL,
                               browser->common_bindings};
    GPtrArray *bindings = g_ptr_array_new();
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Binding *binding = tables[i]; binding && binding->act; binding++)
            if ((!binding->applies || binding->applies(browser)) &&
                g_hash_table_add(labels, (char *)binding->label))
                g_ptr_array_add(bindings, (void *)binding);
    return bindings;
}

void browser_save(Browser *browser, const char *stem, const char *suffix, const GString *text)
{
    g_autofree char *path = NULL;
    for (unsigned number = 0; !path || lstat(path, &(struct stat){0}) == 0; number++) {
        g_free(path);
        path = g_strdup_printf("%s.%u%s", stem, number, suffix);
    }
    g_autoptr(GError) error = NULL;
    if (output_file_write(path, &(OutputKind){0}, 0, bytes_of_string(text->str), &error))
        browser_say(browser, "Wrote %s.", path);
    else
        browser_say(browser, "%c%s.", g_ascii_toupper(*error->message), error->message + 1);
}

void describe_function(const Place *place, int width, GString *out)
{
    const Binary *binary = place->location->binary;
    const char *name = place->scope.symbol->name;
    const int room = width - text_width(out->str) - (int)strlen(" in ");
    const bool has_room = text_width(name) + text_width(binary->long_name) <= room;
    short_name_write(name, MAX(room - text_width(binary->short_name), room / 2), "…", out);
    g_string_append_printf(out, " in %s", has_room ? binary->long_name : binary->short_name);
}

void describe_lead_event(const Browser *browser, GString *out)
{
    const HistogramTable *table = histogram_view_table(&browser->shown);
    if (table->events->len > 1)
        g_string_append_printf(out, "[%s; G splits the group] ", table_event(table)->name);
}

/* What several views do alike. */
#include "ui/tui/view.h"

#include "base/file/output_file.h"
#include "ui/short_name.h"

#include <sys/stat.h>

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
    const Table *table = histogram_view_table(&browser->shown);
    if (table->events->len > 1)
        g_string_append_printf(out, "[%s; G splits the group] ", table_event(table)->name);
}

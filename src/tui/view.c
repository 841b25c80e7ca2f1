/* What several views do alike. */
#include "tui/view.h"

#include "base/file.h"
#include "output/short_name.h"

#include <errno.h>
#include <fcntl.h>

void browser_save(Browser *browser, const char *stem, const char *suffix, const GString *text)
{
    for (unsigned number = 0;; number++) {
        g_autofree char *path = g_strdup_printf("%s.%u%s", stem, number, suffix);
        auto_fd fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 && file_write_all(fd, text->str, text->len))
            browser_say(browser, "Wrote %s.", path);
        else if (errno != EEXIST)
            browser_say(browser, "Cannot write %s: %s.", path, g_strerror(errno));
        else
            continue;
        return;
    }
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
    const Table *table = lens_table(&browser->lens);
    if (table->events->len > 1)
        g_string_append_printf(out, "[%s; G splits the group] ", table_event(table)->name);
}

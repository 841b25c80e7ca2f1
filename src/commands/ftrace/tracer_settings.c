#include "commands/ftrace/tracer_settings.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>

/* What would set a file to the content that it shows: no comments, and a name without its module.
 * Commands such as "name:traceoff" are not cleared with their file, so they need no putting back.
 */
static char *as_input(char *shown)
{
    const char *expanded = strstr(shown, "(expanded: "); /* a buffer that was never used */
    if (expanded)
        return g_strdup_printf("%" PRIu64, (u64)g_ascii_strtoull(strchr(expanded, ' '), NULL, 10));
    g_autoptr(GString) input = g_string_new(NULL);
    for (char *line; (line = strsep(&shown, "\n"));) {
        if (!*line || *line == '#' || str_equal(line, "no pid") ||
            (strchr(line, ':') && !strstr(line, ":mod:")))
            continue;
        g_string_append_printf(input, "%s%.*s", input->len ? "\n" : "", (int)strcspn(line, " "),
                               line);
    }
    return g_string_free(g_steal_pointer(&input), false);
}

static bool write_lines(const Tracer *tracer, const char *path, const char *value, GError **error)
{
    auto_fd fd = openat(tracer->tracefs, path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0)
        return fail(error, error_kind(errno), "cannot write to %s in tracefs: %s", path,
                    g_strerror(errno));
    const bool takes_functions = strstr(path, "set_graph_") || g_str_has_suffix(path, "_filter") ||
                                 g_str_has_suffix(path, "_notrace");
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = g_strconcat(*line, "\n", NULL);
        if (file_write_all(fd, whole, strlen(whole)))
            continue;
        if (takes_functions && errno == EINVAL)
            return fail(
                error, ERROR_NOT_FOUND,
                "no function that can be traced matches '%s' ('perch ftrace -F' lists them)",
                *line);
        return fail(error, error_kind(errno), "cannot write '%s' to %s in tracefs: %s", *line, path,
                    g_strerror(errno));
    }
    return true;
}

bool tracer_set(Tracer *tracer, SettingScope scope, const char *file, const char *value,
                GError **error)
{
    g_autofree char *path =
        g_build_filename(scope == SETTING_TOP_LEVEL ? "." : tracer->folder, file, NULL);
    g_autofree char *shown = file_read_text(tracer->tracefs, path);
    if (!shown && errno == ENOENT) /* which is as good as empty, or off */
        return !*value || str_equal(value, "0") ||
               fail(error, ERROR_UNSUPPORTED, "this kernel's ftrace has no %s", file);
    if (!shown)
        return fail(error, error_kind(errno), "cannot read %s in tracefs: %s", path,
                    g_strerror(errno));
    g_autofree char *old = as_input(shown);
    if (str_equal(old, value))
        return true;
    if (scope != SETTING_OWN && !tracer_claim_shared_settings(tracer, error))
        return false;
    tracer->explain("setting %s to '%s'", path, value);
    /* An instance takes its own settings with it. */
    g_autofree char *content = g_strconcat(old, *old ? "\n" : "", NULL);
    if (tracer->is_exclusive && !undo_log_add_file(&tracer->undo, path, content))
        return fail(error, error_kind(errno), "cannot note ftrace's settings: %s",
                    g_strerror(errno));
    return write_lines(tracer, path, value, error);
}

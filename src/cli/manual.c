#include "cli/manual.h"

#include "base/text.h"

#include <errno.h>

/* Writes a line of text, escaped so that roff takes none of it for a request. */
static void write_line(GString *out, const char *text)
{
    text_add(out, strchr(".'", *text) ? "\\&" : "");
    for (; *text && *text != '\n'; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                                             : NULL;
        text_bytes(out, escape ?: text, escape ? strlen(escape) : 1);
    }
    text_char(out, '\n');
}

static void write_item(GString *out, const char *term, const char *meaning)
{
    write_line(g_string_append(out, ".TP\n.B\n"), term);
    write_line(out, meaning);
}

static void write_title(GString *out, const char *page, const char *summary)
{
    g_autofree char *title = g_ascii_strup(page, -1);
    g_autofree char *name =
        g_strdup_printf("%s - %c%s", page, g_ascii_tolower(*summary), summary + 1);
    const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
    g_autoptr(GDateTime) made =
        (epoch ? g_date_time_new_from_unix_utc(g_ascii_strtoll(epoch, NULL, 10)) : NULL)
            ?: g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(made, "%F");
    g_string_append_printf(out, ".TH %s 1 %s \"perch %s\" \"perch manual\"\n", title, date,
                           PERCH_VERSION);
    text_add(out, ".nh\n.ad l\n.SH NAME\n");
    write_line(out, name);
}

static void write_usage(GString *out, const Command *command)
{
    g_autoptr(GString) usage = g_string_new(NULL);
    command_write_usage(command, usage);
    write_line(g_string_append(out, ".B\n"), usage->str);
}

static void write_examples(GString *out, const Command *command, bool is_overview)
{
    for (const Example *each = command->examples; each && each->words; each++) {
        g_autofree char *line = g_strconcat("perch ", each->words, NULL);
        if (!is_overview || each->in_overview)
            write_item(out, line, each->purpose);
    }
}

static void write_options(GString *out, const Option *table)
{
    g_autoptr(GArray) options = options_flatten(table);
    FOR_EACH(Option, option, options) {
        g_autoptr(GString) syntax = g_string_new(NULL);
        option_write_syntax(option, syntax);
        write_item(out, syntax->str, option->help);
    }
}

static void write_subcommands(GString *out, const Command *family)
{
    for (const Command *const *each = family->subcommands; each && *each; each++) {
        g_autofree char *title = g_ascii_strup((*each)->name, -1);
        g_string_append_printf(out, ".SH \"%s\"\n", title);
        write_usage(out, *each);
        write_line(g_string_append(out, ".PP\n"), (*each)->summary);
        write_options(out, ALL_OPTIONS_OF(*each));
        write_subcommands(out, *each);
    }
}

static void write_command(GString *out, const char *page, const Command *command)
{
    write_title(out, page, command->summary);
    write_usage(g_string_append(out, ".SH SYNOPSIS\n"), command);
    write_examples(g_string_append(out, ".SH EXAMPLES\n"), command, false);
    write_options(g_string_append(out, ".SH OPTIONS\n"), ALL_OPTIONS_OF(command));
    write_item(out, "-h, --help", "show the examples and the options");
    write_subcommands(out, command);
    text_add(out, ".SH \"SEE ALSO\"\n.BR perch (1),\nand the manual in\n.I share/doc/perch\nunder "
                  "the prefix that perch is installed in.\n");
}

static void write_overview(GString *out, const Command *const *commands)
{
    write_title(out, "perch", "Profile and trace, with perf's commands and files");
    write_line(g_string_append(out, ".SH SYNOPSIS\n.B\n"), PERCH_USAGE);
    text_add(out, ".SH EXAMPLES\n");
    for (const Command *const *each = commands; *each; each++)
        write_examples(out, *each, true);
    text_add(out, ".SH COMMANDS\n");
    for (const Command *const *each = commands; *each; each++) {
        g_autofree char *page = g_strdup_printf("perch-%s(1)", (*each)->name);
        write_item(out, page, (*each)->summary);
    }
    text_add(out, ".SH OPTIONS\n");
    write_options(out, leading_options);
    text_add(out, ".SH \"SEE ALSO\"\nThe manual in\n.I share/doc/perch\nunder the prefix that "
                  "perch is installed in, from\n.IR start.md .\n");
}

static bool save(const char *folder, const char *page, GString *text, OutputFlags flags,
                 GError **error)
{
    static const OutputKind manual_page = {
        .name = "a manual page", .start = "\\.TH ", .is_public = true};
    g_autofree char *path = g_strdup_printf("%s/%s.1", folder, page);
    const bool is_saved =
        output_file_write(path, &manual_page, flags, bytes_of_string(text->str), error);
    g_string_truncate(text, 0);
    return is_saved;
}

bool manual_write(const Command *const *commands, const char *folder, OutputFlags flags,
                  GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail(error, error_kind(errno), "cannot make %s: %s", folder, g_strerror(errno));
    g_autoptr(GString) text = g_string_new(NULL);
    write_overview(text, commands);
    bool is_saved = save(folder, "perch", text, flags, error);
    for (const Command *const *each = commands; is_saved && *each; each++) {
        g_autofree char *page = g_strconcat("perch-", (*each)->name, NULL);
        write_command(text, page, *each);
        is_saved = save(folder, page, text, flags, error);
    }
    return is_saved;
}

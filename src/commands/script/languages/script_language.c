#include "commands/script/languages/script_language.h"

#include "cli/command.h"
#include "commands/script/languages/perl_messages.h"
#include "commands/script/languages/python_messages.h"
#include "commands/script/named/named_script.h"

extern const unsigned char perl_host[], python_host[];
extern const unsigned perl_host_size, python_host_size;

enum { PERL, PYTHON, LANGUAGES };

static const ScriptLanguage languages[LANGUAGES] = {
    [PERL] = {.name = "Perl",
              .extension = "pl",
              .starter_path = "perf-script.pl",
              .host = perl_host,
              .host_size = &perl_host_size,
              /* Only -M runs code before a main program. It must name a module, and any will do. */
              .command = {"perl", "-Mstrict (); BEGIN { require '/proc/self/fd/4' }", "--"},
              .script_is_main = true,
              .encoding = &perl_encoding},
    [PYTHON] = {.name = "Python",
                .extension = "py",
                .starter_path = "perf-script.py",
                .host = python_host,
                .host_size = &python_host_size,
                .command = {"python3", "/proc/self/fd/4"},
                .encoding = &python_encoding},
};

static const ScriptLanguage *language_named(const char *name)
{
    for (const ScriptLanguage *language = languages; language < languages + LANGUAGES; language++)
        if (g_ascii_strcasecmp(name, language->name) == 0 ||
            g_ascii_strcasecmp(name, language->extension) == 0)
            return language;
    return NULL;
}

const ScriptLanguage *script_language_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? language_named(dot + 1) : NULL;
}

void script_languages_write(GString *out)
{
    g_string_append(out, "Languages, for -s LANGUAGE:FILE, -s FILE.LANGUAGE and -g LANGUAGE:\n\n");
    for (const ScriptLanguage *language = languages; language < languages + LANGUAGES; language++)
        g_string_append_printf(out, "  %-42s [%s]\n  %-42s [%s]\n", language->name, language->name,
                               language->extension, language->name);
}

bool script_file_parse(ScriptFile *file, const char *text, GError **error)
{
    const char *colon = strchr(text, ':');
    g_autofree char *prefix = g_strndup(text, strcspn(text, ":"));
    const ScriptLanguage *named = colon ? language_named(prefix) : NULL;
    file->language = named ?: script_language_of_path(text) ?: &languages[PYTHON];
    const char *path = named ? colon + 1 : text;
    g_autofree char *installed =
        g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : named_script_file(path);
    return option_existing_path(&file->path, installed ? g_intern_string(installed) : path, error);
}

bool script_file_parse_starter(ScriptFile *file, const char *text, GError **error)
{
    const ScriptLanguage *named = language_named(text);
    *file = (ScriptFile){.language = named ?: script_language_of_path(text),
                         .path = named ? named->starter_path : text};
    return file->language || fail(error, ERROR_UNSUPPORTED, "the languages are python and perl");
}

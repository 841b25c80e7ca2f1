#include "commands/script/named/named_script.h"

#include "base/file/file.h"
#include "base/text.h"
#include "commands/script/named/exec_path.h"

#include <fcntl.h>

#define REPORT_SUFFIX "-report"

enum { NAME_WIDTH = 36 };

static const char *const languages[] = {"python", "perl"};

static const ExportScript exports[] = {
    {"flamegraph", "write flamegraph.html, as 'report --html' does", "report --html",
     "flamegraph.html"},
    {"gecko", "write gecko_profile.json, for the Firefox Profiler", "data convert --to-firefox",
     "gecko_profile.json"},
};

static void named_script_free(NamedScript *script)
{
    char *texts[] = {script->name,   script->description, script->arguments, script->exec_path,
                     script->record, script->report,      script->file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(script);
}

static const NamedScript *script_named(const GPtrArray *scripts, const char *name)
{
    FOR_EACH_POINTER(NamedScript, script, scripts)
        if (str_equal(script->name, name))
            return script;
    return NULL;
}

static NamedScript *add_script(GPtrArray *scripts, const char *name)
{
    NamedScript *script = g_new(NamedScript, 1);
    *script = (NamedScript){.name = g_strdup(name)};
    g_ptr_array_add(scripts, script);
    return script;
}

/* What follows "# KEY:" in a shell script; or NULL. */
static char *comment_of(const char *text, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("^[ \t]*#[ \t]*%s:(.*)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_strstrip(g_match_info_fetch(match, 1)) : NULL;
}

static void add_folder(GPtrArray *scripts, const char *exec_path, const char *language)
{
    g_autofree char *folder = g_build_filename(exec_path, "scripts", language, "bin", NULL);
    g_autoptr(GPtrArray) files = file_list(AT_FDCWD, folder);
    FOR_EACH_POINTER(char, file, files) {
        if (!g_str_has_suffix(file, REPORT_SUFFIX))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(REPORT_SUFFIX));
        if (script_named(scripts, name))
            continue;
        NamedScript *script = add_script(scripts, name);
        script->exec_path = g_strdup(exec_path);
        script->report = g_build_filename(folder, file, NULL);
        script->record = g_strdup_printf("%s/%s-record", folder, name);
        if (!g_file_test(script->record, G_FILE_TEST_EXISTS))
            g_clear_pointer(&script->record, g_free);
        g_autofree char *text = file_read_text(AT_FDCWD, script->report);
        script->description = comment_of(text ?: "", "description");
        script->arguments = comment_of(text ?: "", "args");
    }
}

GPtrArray *named_scripts_find(void)
{
    GPtrArray *scripts = POINTERS_FREED_BY(named_script_free);
    for (const ExportScript *export = exports; export < exports + G_N_ELEMENTS(exports);
         export ++) {
        NamedScript *script = add_script(scripts, export->name);
        script->export = export;
        script->description = g_strdup(export->description);
        script->arguments = g_strdup("[-o FILE]");
    }
    g_autoptr(GPtrArray) exec_paths = exec_path_folders("");
    FOR_EACH_POINTER(char, exec_path, exec_paths)
        for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
            add_folder(scripts, exec_path, languages[i]);
    return scripts;
}

const NamedScript *named_script_find(GPtrArray *scripts, const char *name)
{
    const char *const extensions[] = {".py", ".pl"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions) && !script_named(scripts, name); i++) {
        g_autofree char *file = g_strconcat(name, extensions[i], NULL);
        char *path = g_file_test(file, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&file)
                                                               : named_script_file(file);
        if (path)
            add_script(scripts, name)->file = path;
    }
    return script_named(scripts, name);
}

void named_scripts_write(const GPtrArray *scripts, GString *out)
{
    text_add(out, "List of available trace scripts:\n");
    FOR_EACH_POINTER(NamedScript, script, scripts) {
        g_autofree char *usage = g_strjoin(" ", script->name, script->arguments, NULL);
        g_autofree char *line =
            g_strdup_printf("  %-*s %s", NAME_WIDTH, usage, script->description ?: "");
        text_untrusted(out, g_strchomp(line));
        text_char(out, '\n');
    }
}

char *named_script_file(const char *file_name)
{
    g_autoptr(GPtrArray) folders = exec_path_folders("scripts");
    FOR_EACH_POINTER(char, folder, folders) {
        for (size_t i = 0; i < G_N_ELEMENTS(languages) && !strchr(file_name, '/'); i++) {
            g_autofree char *path = g_build_filename(folder, languages[i], file_name, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

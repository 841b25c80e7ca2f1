#include "cli/preferences.h"

#define VIEWS "report top annotate"
#define CACHE_VARIABLE "PERF_BUILDID_DIR"

/* A key stands for an option. One with several meanings has a row for each. */
static const struct {
    const char *key, *commands;
    const char *option; /* one that ends in = or a comma takes the value */
    const char *value;  /* for any other, what the key must be */
} meanings[] = {
#define SWITCH(key, commands, option)          \
    {key, commands, "--" option, "true"},      \
    {                                          \
        key, commands, "--no-" option, "false" \
    }
    SWITCH("report.children", "report", "children"),
    /* --group would also join events that are in no group */
    {"report.group", "report", NULL, "true"},
    {"report.group", "report", "--no-group", "false"},
    {"report.percent-limit", "report", "--percent-limit="},
    {"report.sort_order", "report", "--sort="},
    SWITCH("top.children", "top", "children"),
    {"hist.percentage", "report top diff", "--percentage="},
    {"call-graph.print-type", "report", "--call-graph="},
    {"call-graph.order", "report", "--call-graph="},
    {"call-graph.sort-key", "report", "--call-graph="},
    {"call-graph.print-limit", "report", "--call-graph=0.5,"},
    {"call-graph.threshold", "report", "--call-graph="},
    {"annotate.objdump", VIEWS, "--objdump="},
    {"annotate.disassembler_style", VIEWS, "--disassembler-style="},
    {"annotate.hide_src_code", VIEWS, "--no-source", "true"},
    {"annotate.hide_src_code", VIEWS, "--source", "false"},
    SWITCH("annotate.demangle", "annotate", "demangle"),
    SWITCH("annotate.show_nr_samples", "annotate", "show-nr-samples"),
    SWITCH("annotate.show_total_period", "annotate", "show-total-period"),
    {"tui.report", "report", "--stdio", "false"},
    {"tui.report", "report", NULL, "true"},
    {"tui.top", "top", "--stdio", "false"},
    {"tui.top", "top", NULL, "true"},
    {"tui.annotate", "annotate", "--stdio", "false"},
    {"tui.annotate", "annotate", NULL, "true"},
    SWITCH("stat.big-num", "stat", "big-num"),
    {"diff.order", "diff", "--order="},
    {"diff.compute", "diff", "--compute="},
    /* These have code of their own. */
    {"buildid.dir", ""},
    {"record.build-id", ""},
    {"call-graph.record-mode", ""},
    {"call-graph.dump-size", ""},
};

/* "true" or "false", for any way of saying so; or else the value itself. */
static const char *as_switch(const char *value)
{
    static const char *const words[] = {"true", "false", "yes", "no", "on", "off", "1", "0"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(value, words[i]) == 0)
            return words[i % 2];
    return *value ? value : "false";
}

static bool is_set(const char *variable)
{
    return !str_equal(as_switch(g_getenv(variable) ?: ""), "false");
}

GPtrArray *preferences_paths(ConfigScope scopes)
{
    GPtrArray *paths = POINTERS_FREED_BY(g_free);
    const bool is_any = scopes == (SCOPE_SYSTEM | SCOPE_USER);
    if (is_any && is_set("PERF_CONFIG")) {
        g_ptr_array_add(paths, g_strdup(g_getenv("PERF_CONFIG")));
        return paths;
    }
    if (scopes & SCOPE_SYSTEM && !(is_any && is_set("PERF_CONFIG_NOSYSTEM")))
        g_ptr_array_add(paths, g_strdup("/etc/perfconfig"));
    if (scopes & SCOPE_USER && !(is_any && is_set("PERF_CONFIG_NOGLOBAL")))
        g_ptr_array_add(paths, g_build_filename(g_get_home_dir(), ".perfconfig", NULL));
    return paths;
}

GPtrArray *preferences_read(ConfigScope scopes, bool *is_whole)
{
    GPtrArray *files = POINTERS_FREED_BY(config_file_free);
    g_autoptr(GPtrArray) paths = preferences_paths(scopes);
    *is_whole = true;
    FOR_EACH_POINTER(char, path, paths) {
        g_autoptr(GError) trouble = NULL;
        ConfigFile *file = config_file_read(path, &trouble);
        if (!file)
            terminal_say("warning: %s, so its settings are ignored", trouble->message);
        else if (file->bad_line)
            terminal_say("warning: %s:%u: skipped what is neither a [section] nor a 'name = value' "
                         "within one",
                         path, file->bad_line);
        if (file)
            g_ptr_array_add(files, file);
        *is_whole &= file && !file->bad_line;
    }
    return files;
}

const char *preference(const GPtrArray *files, const char *key)
{
    const char *value = NULL;
    FOR_EACH_POINTER(ConfigFile, file, files) {
        const ConfigEntry *entry = config_file_find(file, key);
        value = entry ? entry->value : value;
    }
    return value;
}

bool preference_is_used(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_ascii_strcasecmp(meanings[i].key, key) == 0)
            return true;
    return g_str_has_prefix(key, "pager.");
}

void preferences_begin(Invocation *invocation)
{
    const char *folder = preference(invocation->preferences, "buildid.dir");
    if (folder) {
        g_autofree char *path = g_str_has_prefix(folder, "~/")
                                    ? g_build_filename(g_get_home_dir(), folder + 1, NULL)
                                    : g_strdup(folder);
        g_setenv(CACHE_VARIABLE, path, false);
    }
    g_autofree char *key = g_strconcat("pager.", invocation->command->name, NULL);
    invocation->terminal.avoids_pager |=
        str_equal(as_switch(preference(invocation->preferences, key) ?: "true"), "false");
}

static void give_option(const Invocation *invocation, void *settings, const char *key,
                        const char *option)
{
    /* Settings point into the words. */
    char *words[] = {(char *)key, (char *)g_intern_string(option), NULL}, **rest = words;
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    g_autoptr(GError) refusal = NULL;
    if (options_parse(invocation->command->options, settings, false, &rest, given, &refusal) !=
        OPTIONS_PARSED)
        terminal_say("warning: the setting %s is ignored: %s (see 'perch config -l')", key,
                     refusal->message);
}

void preferences_apply(const Invocation *invocation, void *settings)
{
    bool is_understood = false;
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        const char *key = meanings[i].key, *value = preference(invocation->preferences, key);
        if (!value || !word_is_among(invocation->command->name, meanings[i].commands))
            continue;
        if (!meanings[i].value || str_equal(meanings[i].value, as_switch(value))) {
            g_autofree char *option =
                g_strconcat(meanings[i].option, meanings[i].value ? "" : value, NULL);
            if (option)
                give_option(invocation, settings, key, option);
            is_understood = true;
        }
        if (str_equal(meanings[i + 1].key, key))
            continue;
        if (!is_understood)
            terminal_say(
                "warning: the setting %s is ignored: it cannot be '%s' (see 'perch config -l')",
                key, value);
        is_understood = false;
    }
}

void preferences_choose_stacks(const Invocation *invocation, StackOptions *stacks)
{
    const char *mode = preference(invocation->preferences, "call-graph.record-mode");
    if (!mode || stacks->method != STACKS_ANY)
        return;
    g_autofree char *text = g_strjoin(
        ",", mode,
        str_equal(mode, "dwarf") ? preference(invocation->preferences, "call-graph.dump-size")
                                 : NULL,
        NULL);
    g_autoptr(GError) refusal = NULL;
    StackOptions preferred;
    if (stack_options_parse(&preferred, text, &refusal))
        *stacks = preferred;
    else
        terminal_say("warning: the setting call-graph.record-mode is ignored: %s",
                     refusal->message);
}

void preferences_fit_recording(const Invocation *invocation, RecordOptions *options)
{
    const char *value = preference(invocation->preferences, "record.build-id") ?: "cache";
    if (!word_is_among(value, "cache mmap no-cache skip"))
        terminal_say("warning: the setting record.build-id is ignored: it cannot be '%s'", value);
    options->sampling.omits_build_ids |= str_equal(value, "skip");
    options->skips_cache |=
        str_equal(value, "no-cache") || g_strcmp0(g_getenv(CACHE_VARIABLE), "/dev/null") == 0;
    preferences_choose_stacks(invocation, &options->sampling.stacks);
}

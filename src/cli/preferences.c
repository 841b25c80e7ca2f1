#include "cli/preferences.h"

#include "base/text.h"

#define CACHE_VARIABLE "PERF_BUILDID_DIR"

/* The keys that this file reads itself. Every other key is a ConfigKey of some command. */
static const ConfigKey general_keys[] = {
    {"buildid.dir"},
    {"record.build-id"},
    {"record.call-graph"},
    {"top.call-graph"},
    {"call-graph.record-mode"},
    {"call-graph.dump-size"},
    {0},
};

/* Maps every spelling of a boolean to "true" or "false". Other values are returned as they are. */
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
        g_autoptr(GError) error = NULL;
        ConfigFile *file = config_file_read(path, &error);
        if (!file)
            terminal_say("warning: %s, so its settings are ignored", error->message);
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

static bool has_key(const ConfigKey *keys, const char *name)
{
    for (; keys && (keys->name || keys->include); keys++)
        if (keys->include ? has_key(keys->include, name)
                          : g_ascii_strcasecmp(keys->name, name) == 0)
            return true;
    return false;
}

bool preference_is_used(const Command *const *commands, const char *key)
{
    for (; *commands; commands++)
        if (has_key((*commands)->config_keys, key))
            return true;
    return has_key(general_keys, key) || g_str_has_prefix(key, "pager.") ||
           str_equal(key, "daemon.base") || g_str_has_prefix(key, "session-");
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
    invocation->terminal.avoids_pager = !choice_or(
        invocation->pages,
        !str_equal(as_switch(preference(invocation->preferences, key) ?: "true"), "false"));
}

static bool apply_key(const Option *options, void *settings, const ConfigKey *key,
                      const char *value, GError **error)
{
    const bool is_on = str_equal(as_switch(value), "true");
    if (!key->option && !is_on && !str_equal(as_switch(value), "false"))
        return fail(error, ERROR_INVALID, "it cannot be '%s'", value);
    g_autofree char *option =
        key->option ? g_strconcat(key->option, value, NULL) : g_strdup(is_on ? key->on : key->off);
    /* The settings keep pointers into the words, so intern the option. */
    char *words[] = {(char *)key->name, (char *)g_intern_string(option), NULL}, **rest = words;
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    return !option || options_parse(options, &(OptionTargets){.settings = settings, .given = given},
                                    false, &rest, error) == OPTIONS_PARSED;
}

void preferences_apply(const Invocation *invocation, const ConfigKey *keys, void *settings)
{
    for (const ConfigKey *key = keys; key && (key->name || key->include); key++) {
        const char *value = key->name ? preference(invocation->preferences, key->name) : NULL;
        g_autoptr(GError) error = NULL;
        if (key->include)
            preferences_apply(invocation, key->include, settings);
        else if (value && !apply_key(invocation->command->options, settings, key, value, &error))
            terminal_say("warning: the setting %s is ignored: %s (see 'perch config -l')",
                         key->name, error->message);
    }
}

void preferences_explain(const Invocation *invocation, const ConfigKey *keys)
{
    for (const ConfigKey *key = keys; key && (key->name || key->include); key++) {
        const char *value = key->name ? preference(invocation->preferences, key->name) : NULL;
        if (value)
            terminal_say("using the setting %s=%s, unless an option overrides it", key->name,
                         value);
        preferences_explain(invocation, key->include);
    }
}

void preferences_choose_stacks(const Invocation *invocation, const char *own_key,
                               StackOptions *stacks)
{
    const char *key =
        preference(invocation->preferences, own_key) ? own_key : "call-graph.record-mode";
    const char *mode = preference(invocation->preferences, key);
    if (!mode || stacks->method != STACKS_ANY)
        return;
    g_autofree char *text = g_strjoin(
        ",", mode,
        str_equal(mode, "dwarf") ? preference(invocation->preferences, "call-graph.dump-size")
                                 : NULL,
        NULL);
    g_autoptr(GError) error = NULL;
    StackOptions preferred;
    if (stack_options_parse(&preferred, text, &error))
        *stacks = preferred;
    else
        terminal_say("warning: the setting %s is ignored: %s", key, error->message);
}

void preferences_apply_to_recording(const Invocation *invocation, RecordOptions *options)
{
    const char *value = preference(invocation->preferences, "record.build-id") ?: "cache";
    if (!text_list_has("cache mmap no-cache skip", " ", value))
        terminal_say("warning: the setting record.build-id is ignored: it cannot be '%s'", value);
    options->sampling.omits_build_ids |= str_equal(value, "skip");
    options->skips_cache |=
        str_equal(value, "no-cache") || g_strcmp0(g_getenv(CACHE_VARIABLE), "/dev/null") == 0;
    preferences_choose_stacks(invocation, "record.call-graph", &options->sampling.stacks);
}

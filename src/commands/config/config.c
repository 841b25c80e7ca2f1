#include "base/text.h"
#include "cli/preferences.h"

typedef struct {
    bool lists, is_user, is_system;
} Settings;

static const Option options[] = {
    {'l', "list", NULL, "show every setting (default)", offsetof(Settings, lists), option_flag},
    {0, "user", NULL, "read and write only ~/.perfconfig", offsetof(Settings, is_user),
     option_flag},
    {0, "system", NULL, "read and write only /etc/perfconfig", offsetof(Settings, is_system),
     option_flag},
    OPTIONS_END,
};

static void write_setting(const char *key, const char *value, GString *out)
{
    text_untrusted(out, key);
    text_untrusted(g_string_append_c(out, '='), value);
    text_char(out, '\n');
}

static void write_all(const GPtrArray *files, GString *out)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    FOR_EACH_POINTER(ConfigFile, file, files)
        FOR_EACH(ConfigEntry, entry, file->entries)
            if (entry->value && g_hash_table_insert(values, entry->key, entry->value))
                g_ptr_array_add(keys, entry->key);
    FOR_EACH_POINTER(char, key, keys)
        write_setting(key, g_hash_table_lookup(values, key), out);
}

/* Stores every KEY=VALUE among the words, or none if one fails. */
static bool store(const Invocation *invocation, ConfigScope scopes, GError **error)
{
    g_autoptr(GPtrArray) usual = preferences_paths(scopes);
    g_autoptr(GPtrArray) own = preferences_paths(SCOPE_USER);
    const char *path =
        (scopes == SCOPE_SYSTEM || (usual->len && g_getenv("PERF_CONFIG")) ? usual : own)->pdata[0];
    g_autoptr(ConfigFile) file = NULL;
    for (char **words = invocation->words; *words; words++) {
        const char *equals = strchr(*words, '=');
        if (!equals)
            continue;
        g_autofree char *key = g_strstrip(g_strndup(*words, (size_t)(equals - *words)));
        if (!(file = file ?: config_file_read(path, error)) ||
            !config_file_set(file, key, equals + 1, error))
            return false;
        if (!preference_is_used(invocation->commands, key))
            invocation_notifier(invocation)("note: perch keeps %s for perf, and does not use it",
                                            key);
    }
    return !file || config_file_write(file, error);
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {0};
    if (!invocation_parse(invocation, &settings, error) ||
        !invocation_excludes(invocation, "user", "system", error))
        return false;
    if (settings.lists && *invocation->words)
        return fail_usage(invocation, error, "--list takes no keys");
    const ConfigScope scopes =
        (settings.is_user ? 0 : SCOPE_SYSTEM) | (settings.is_system ? 0 : SCOPE_USER);
    for (char **word = invocation->words; *word; word++)
        if (!memchr(*word, '.', strcspn(*word, "=")))
            return fail_usage(invocation, error,
                              "'%s' is not a key such as report.children, or KEY=VALUE", *word);
    if (!store(invocation, scopes, error))
        return false;

    bool is_whole, reads = !*invocation->words;
    g_autoptr(GPtrArray) files = preferences_read(scopes, &is_whole);
    g_autoptr(GString) out = g_string_new(NULL);
    if (reads)
        write_all(files, out);
    for (char **word = invocation->words; *word; word++) {
        reads |= !strchr(*word, '=');
        if (preference(files, *word))
            write_setting(*word, preference(files, *word), out);
    }
    invocation->status = reads && !is_whole ? STATUS_FAILED : STATUS_OK;
    return terminal_write(&invocation->terminal, out);
}

static const Example examples[] = {
    {"config", "every setting"},
    {"config report.children=false", "change one"},
    {0},
};

const Command command_config = {
    .name = "config",
    .operands = "[KEY[=VALUE]...]",
    .summary = "Show or change the settings in ~/.perfconfig",
    .options = options,
    .examples = examples,
    .ignores_config = true,
    .run = run,
};

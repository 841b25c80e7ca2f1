#include "cli/shared_options/format_options.h"
#include "commands/buildid_cache/cache_changes.h"
#include "profile/binaries/build_ids.h"
#include "symbols/cache/build_id_cache.h"
#include "ui/recording/build_id_table.h"

typedef struct {
    InputSettings input;
    TableFormat format;
    CacheChanges changes;
    bool lists;
} Settings;

/* perf's configuration may also say "off", or "system" for the servers of the environment. */
static bool parse_servers(void *fetches, const char *urls, GError **error)
{
    *(bool *)fetches = g_strcmp0(urls, "off") != 0;
    if (!*(bool *)fetches)
        return true;
    if (urls && !str_equal(urls, "system"))
        g_setenv("DEBUGINFOD_URLS", urls, true);
    return *(g_getenv("DEBUGINFOD_URLS") ?: "") ||
           fail(error, ERROR_INVALID, "no server is named (give =URL, or set DEBUGINFOD_URLS)");
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'a', "add", "FILES", "add these binaries or debug files, or all of a recording's, for good",
     AT(changes.added), option_list},
    {'u', "update", "FILES", "the same, in place of any copies of the same builds",
     AT(changes.updated), option_list},
    {'k', "kcore", "FILE", "add the kernel's code, as it is now, from /proc/kcore",
     AT(changes.kcore), option_text},
    {'r', "remove", "FILES", "remove the builds that these files are of", AT(changes.removed),
     option_list},
    {'p', "purge", "FILES", "remove every build that had one of these paths", AT(changes.purged),
     option_list},
    {'P', "purge-all", NULL, "remove every build, perf's too", AT(changes.purges_all), option_flag},
    {0, "trim", NULL, "bring what record added within PERCH_CACHE_LIMIT (default: 2G)",
     AT(changes.trims), option_flag},
    {'l', "list", NULL, "list the builds", AT(lists), option_flag},
    {'M', "missing", "RECORDING", "list those of its builds that the cache lacks",
     AT(input.session.path), option_text},
    {'f', "force", NULL,
     "read another user's recording; with -k, replace a copy of the same kernel",
     AT(input.session.naming.force), option_flag},
    {0, "target-ns", "PID", "find the files as this process would", AT(changes.namespace_pid),
     option_count},
    {0, "debuginfod", "[=URLS]", "when adding, fetch what is lacking (default: $DEBUGINFOD_URLS)",
     AT(input.fetches), parse_servers},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new(), updated = g_ptr_array_new(),
                         removed = g_ptr_array_new(), purged = g_ptr_array_new();
    Settings settings = {
        .input.session.naming.ignores_jit_dumps = true,
        .changes = {.added = added, .updated = updated, .removed = removed, .purged = purged}};
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "", settings.lists ? "missing" : "", error))
        return false;
    const bool changes =
        invocation_has_any(invocation, "add update kcore remove purge purge-all trim");
    if (!changes && !settings.lists && !settings.input.session.path)
        return fail_usage(invocation, error, "say what to do, such as --list or --add FILE");

    if (settings.format && !settings.lists && !settings.input.session.path)
        return fail_usage(invocation, error, "--csv and --json need --list or --missing");
    g_autofree char *root = build_id_cache_root();
    if (changes &&
        !cache_changes_apply(invocation, &settings.changes, &settings.input, root, error))
        return false;

    g_autoptr(Session) session = NULL;
    if (settings.input.session.path && !(session = input_open(invocation, &settings.input, error)))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.format = settings.format, .out = text};
    table_output_open_object(&output, NULL);
    if (settings.lists) {
        g_autoptr(GArray) entries = build_id_cache_list(root);
        build_id_table_write_cache(entries, "builds", invocation->verbosity, &output);
    }
    if (session) {
        g_autoptr(GArray) missing = build_ids_uncached(session, root);
        build_id_table_write(missing, "missing", 0, &output);
    }
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, text);
    return !session || input_finish(invocation, session);
}

static const ConfigKey config_keys[] = {
    {"buildid-cache.debuginfod", "--debuginfod="},
    {0},
};

static const Example examples[] = {
    {"buildid-cache --list", "what is in the cache"},
    {"buildid-cache --add ./program", "keep this build"},
    {0},
};

const Command command_buildid_cache = {
    .name = "buildid-cache",
    .summary = "List, add to or empty the cache of profiled binaries",
    .options = options,
    .run = run,
    .examples = examples,
    .config_keys = config_keys,
};

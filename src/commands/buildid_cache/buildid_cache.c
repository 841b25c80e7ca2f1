#include "base/text.h"
#include "cli/shared_options/format_options.h"
#include "cli/shared_options/input.h"
#include "profile/binaries/build_ids.h"
#include "symbols/cache/build_id_cache.h"
#include "symbols/cache/cache_named_file.h"
#include "ui/recording/build_id_table.h"

typedef struct {
    InputSettings input;
    TableFormat format;
    const char *added, *updated, *removed, *purged;
    bool purges_all, lists, trims, is_verbose;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {'a', "add", "FILES", "add these binaries or debug files, for good", AT(added), option_text},
    {'u', "update", "FILES", "the same, in place of any copies of the same builds", AT(updated),
     option_text},
    {'r', "remove", "FILES", "remove the builds that these files are of", AT(removed), option_text},
    {'p', "purge", "FILES", "remove every build that had one of these paths", AT(purged),
     option_text},
    {'P', "purge-all", NULL, "remove every build, perf's too", AT(purges_all), option_flag},
    {0, "trim", NULL, "bring what record added within PERCH_CACHE_LIMIT (default: 2G)", AT(trims),
     option_flag},
    {'l', "list", NULL, "list the builds", AT(lists), option_flag},
    {'M', "missing", "RECORDING", "list those of its builds that the cache lacks",
     AT(input.session.path), option_text},
    {'f', "force", NULL, "read a recording that belongs to another user",
     AT(input.session.naming.force), option_flag},
    {'v', "verbose", NULL, "tell of each change, and list sizes", AT(is_verbose), option_flag},
    {.offset = AT(format), .include = format_options},
    OPTIONS_END,
};

typedef struct {
    char *root;
    MessageFunction *notify;
} Cache;

typedef bool CacheOperation(const Cache *cache, const char *path, GError **error);

static bool add_file(const Cache *cache, const char *path, bool replaces, GError **error)
{
    BuildId id;
    if (!cache_named_file(cache->root, path, replaces, &id, error))
        return false;
    cache->notify("added %s %s", build_id_text(&id).hex, path);
    return true;
}

static bool add(const Cache *cache, const char *path, GError **error)
{
    return add_file(cache, path, false, error);
}

static bool update(const Cache *cache, const char *path, GError **error)
{
    return add_file(cache, path, true, error);
}

/* With neither an id nor a name, removes every build. */
static bool remove_matching(const Cache *cache, const char *id, const char *name, const char *path,
                            GError **error)
{
    g_autoptr(GArray) entries = build_id_cache_list(cache->root);
    bool is_found = !path;
    FOR_EACH(CacheEntry, entry, entries) {
        if ((id && !str_equal(entry->id, id)) || (name && !str_equal(entry->name, name)))
            continue;
        if (!build_id_cache_remove(cache->root, entry, error))
            return false;
        cache->notify("removed %s %s", entry->id, entry->name);
        is_found = true;
    }
    if (!is_found)
        terminal_say("warning: %s is not in the cache", path);
    return true;
}

static bool remove_build(const Cache *cache, const char *path, GError **error)
{
    BuildId id;
    return named_file_build_id(path, &id, error) &&
           remove_matching(cache, build_id_text(&id).hex, NULL, path, error);
}

static bool purge(const Cache *cache, const char *path, GError **error)
{
    g_autofree char *name = realpath(path, NULL)
                                ?: *path == '[' ? g_strdup(path)
                                                : g_canonicalize_filename(path, NULL);
    return remove_matching(cache, NULL, name, path, error);
}

static bool for_each_path(const Cache *cache, const char *list, CacheOperation *operation,
                          GError **error)
{
    g_auto(GStrv) paths = g_strsplit(list ?: "", ",", -1);
    for (char **path = paths; *path; path++)
        if (**path && !operation(cache, *path, error))
            return false;
    return true;
}

static bool trim(const Cache *cache, GError **error)
{
    u64 limit;
    if (!build_id_cache_limit(&limit, error))
        return false;
    const CacheTrim done = build_id_cache_trim(
        cache->root, limit == NO_CACHE_LIMIT ? USUAL_CACHE_SIZE : limit, UINT64_MAX);
    cache->notify("removed %u build%s", done.removed, plural(done.removed));
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    Settings settings = {.input.session.naming.ignores_jit_dumps = true};
    if (!invocation_parse(invocation, &settings, error) ||
        !format_options_check(invocation, "", settings.lists ? "missing" : "", error))
        return false;
    const bool changes = settings.added || settings.updated || settings.removed ||
                         settings.purged || settings.purges_all || settings.trims;
    if (!changes && !settings.lists && !settings.input.session.path)
        return fail_usage(invocation, error, "say what to do, such as --list or --add FILE");

    if (settings.format && !settings.lists && !settings.input.session.path)
        return fail_usage(invocation, error, "--csv and --json need --list or --missing");
    g_autofree char *root = build_id_cache_root();
    const Cache cache = {.root = root,
                         .notify = settings.is_verbose ? terminal_say : message_discard};
    if ((changes && !build_id_cache_check_owner(root, error)) ||
        !for_each_path(&cache, settings.removed, remove_build, error) ||
        !for_each_path(&cache, settings.purged, purge, error) ||
        (settings.purges_all && !remove_matching(&cache, NULL, NULL, NULL, error)) ||
        !for_each_path(&cache, settings.added, add, error) ||
        !for_each_path(&cache, settings.updated, update, error) ||
        (settings.trims && !trim(&cache, error)))
        return false;

    g_autoptr(Session) session = NULL;
    if (settings.input.session.path && !(session = input_open(invocation, &settings.input, error)))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    TableOutput output = {.format = settings.format, .out = text};
    table_output_open_object(&output, NULL);
    if (settings.lists) {
        g_autoptr(GArray) entries = build_id_cache_list(root);
        build_id_table_write_cache(entries, "builds", settings.is_verbose, &output);
    }
    if (session) {
        g_autoptr(GArray) missing = build_ids_uncached(session, root);
        build_id_table_write(missing, "missing", 0, &output);
    }
    table_output_close_object(&output);
    terminal_write(&invocation->terminal, text);
    return !session || input_finish(invocation, &settings.input, session);
}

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
};

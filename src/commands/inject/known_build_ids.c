#include "commands/inject/known_build_ids.h"

#include "base/error.h"
#include "symbols/build_id_list.h"

#define FILE_PREFIX "file://"

GHashTable *known_build_ids_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool add_pair(GHashTable *known, const char *pair, GError **error)
{
    const size_t digits = strspn(pair, G_CSET_DIGITS "abcdefABCDEF");
    const char *path = pair + digits + strspn(pair + digits, " \t");
    if (!digits || digits % 2 || digits / 2 > BUILD_ID_MAX || path == pair + digits || !*path)
        return fail(error, ERROR_INVALID,
                    "'%s' is not a build id and a path, as 'perch buildid-list' prints them", pair);
    BuildId id = {.size = (u8)(digits / 2)};
    for (size_t i = 0; i < id.size; i++)
        id.bytes[i] =
            (u8)(g_ascii_xdigit_value(pair[2 * i]) << 4 | g_ascii_xdigit_value(pair[2 * i + 1]));
    g_hash_table_insert(known, g_strdup(path), g_memdup2(&id, sizeof id));
    return true;
}

static bool add_file(GHashTable *known, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return error_from_glib(error);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    /* perf indents the paths whose id it does not know. */
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && **line != '/' && **line != '[' && !add_pair(known, *line, error))
            return false;
    return true;
}

bool known_build_ids_parse(void *table, const char *text, GError **error)
{
    GHashTable *known = *(GHashTable **)table;
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        if (g_str_has_prefix(g_strstrip(*item), FILE_PREFIX)
                ? !add_file(known, *item + strlen(FILE_PREFIX), error)
                : !add_pair(known, *item, error))
            return false;
    return true;
}

BuildIdRecord known_build_ids_entry(GHashTable *known, const Binary *binary)
{
    BuildIdRecord entry = build_id_list_entry(binary);
    const BuildId *id = entry.path ? g_hash_table_lookup(known, entry.path) : NULL;
    entry.id = id ? *id : entry.id;
    return entry;
}

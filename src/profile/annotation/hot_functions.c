#include "profile/annotation/hot_functions.h"

static void hot_function_free(HotFunction *function)
{
    g_ptr_array_unref(function->tallies);
    g_free(function);
}

static int compare_hottest_first(const void *a, const void *b)
{
    return COMPARE((*(HotFunction *const *)b)->period, (*(HotFunction *const *)a)->period);
}

GPtrArray *hot_functions(const Histogram *histogram, const HistogramTable *table)
{
    const Profile *profile = histogram->profile;
    GPtrArray *functions = POINTERS_FREED_BY(hot_function_free);
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Location *location = profile_place(profile, tally->place)->location;
        const Symbol *symbol = location_function(location);
        if (!symbol || histogram->table_of[tally->context->event] != table ||
            !query_selects(histogram->query, profile, tally))
            continue;
        HotFunction *function = g_hash_table_lookup(by_symbol, symbol);
        if (!function) {
            function = g_new(HotFunction, 1);
            *function = (HotFunction){
                .binary = location->binary, .symbol = symbol, .tallies = g_ptr_array_new()};
            g_hash_table_insert(by_symbol, (void *)symbol, function);
            g_ptr_array_add(functions, function);
        }
        g_ptr_array_add(function->tallies, tally);
        function->period += histogram->member_of[tally->context->event] ? 0 : tally->period;
    }
    g_ptr_array_sort(functions, compare_hottest_first);
    return functions;
}

static char *without_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    for (int depth = 0; *name; name++) {
        depth += *name == '<' && !g_str_has_suffix(bare->str, "operator") &&
                 !g_str_has_suffix(bare->str, "operator<") && bare->len;
        if (!depth)
            g_string_append_c(bare, *name);
        depth -= *name == '>' && depth;
    }
    return g_string_free(bare, false);
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '/' || (u8)c > 127;
}

/* Whether `typed` is `name` without its template arguments, namespaces or version, or the words
 * that a JIT puts around it. */
static bool matches_loosely(const char *name, const char *typed)
{
    g_autofree char *bare = without_arguments(name), *wanted = without_arguments(typed);
    for (const char *at = bare; *wanted && (at = strstr(at, wanted)); at++) {
        const char *end = at + strlen(wanted);
        if ((at == bare || !is_in_word(at[-1])) && !is_in_word(*end) && *end != ':')
            return true;
    }
    return false;
}

static bool has_name(const HotFunction *function, const Profile *profile, const char *name,
                     bool (*matches)(const char *, const char *))
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tally, tally, function->tallies) {
        const Place *place = profile_place(profile, tally->place);
        const Location *location = place->location;
        if (place->names.function && str_equal(place->names.function, name))
            return true;
        for (const Scope *scope = location->scopes; scope < location->scopes + location->depth;
             scope++)
            if (scope->symbol && g_hash_table_add(tried, (void *)scope->symbol) &&
                matches(scope->symbol->name, name))
                return true;
    }
    return false;
}

GPtrArray *hot_functions_called(const Histogram *histogram, const HistogramTable *table,
                                const char *name)
{
    GPtrArray *functions = hot_functions(histogram, table);
    bool has_exact = false;
    for (guint i = 0; name && !has_exact && i < functions->len; i++)
        has_exact = has_name(functions->pdata[i], histogram->profile, name, str_equal);
    for (guint i = name ? functions->len : 0; i--;)
        if (!has_name(functions->pdata[i], histogram->profile, name,
                      has_exact ? str_equal : matches_loosely))
            g_ptr_array_remove_index(functions, i);
    return functions;
}

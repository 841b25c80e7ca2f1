#include "profile/annotation/hot_functions.h"

static void hot_function_free(HotFunction *function)
{
    g_ptr_array_unref(function->tallies);
    g_ptr_array_unref(function->places);
    g_free(function);
}

static int compare_hottest_first(const void *a, const void *b)
{
    return COMPARE((*(HotFunction *const *)b)->period, (*(HotFunction *const *)a)->period);
}

typedef struct {
    const Histogram *histogram;
    GPtrArray *functions;
    GHashTable *by_symbol;
    HotFunction **by_place;
} FunctionCounter;

/* NULL if the place is in no function with a name. */
static HotFunction *function_at(const FunctionCounter *counter, u32 number)
{
    if (counter->by_place[number])
        return counter->by_place[number];
    const Place *place = profile_place(counter->histogram->profile, number);
    const Symbol *symbol = location_function(place->location);
    if (!symbol || place->frame.binary == CUT_MARK)
        return NULL;
    HotFunction *function = g_hash_table_lookup(counter->by_symbol, symbol);
    if (!function) {
        function = g_new(HotFunction, 1);
        *function = (HotFunction){.binary = place->location->binary,
                                  .symbol = symbol,
                                  .tallies = g_ptr_array_new(),
                                  .places = g_ptr_array_new()};
        g_hash_table_insert(counter->by_symbol, (void *)symbol, function);
        g_ptr_array_add(counter->functions, function);
    }
    g_ptr_array_add(function->places, (void *)place);
    return counter->by_place[number] = function;
}

static HotFunction *count_at(const FunctionCounter *counter, u32 place, const Tally *tally)
{
    HotFunction *function = function_at(counter, place);
    if (function && function->last_counted != tally) {
        function->last_counted = tally;
        function->period +=
            counter->histogram->member_of[tally->context->event] ? 0 : tally->period;
    }
    return function;
}

static GPtrArray *count_functions(const Histogram *histogram, const HistogramTable *table,
                                  bool with_children)
{
    const Profile *profile = histogram->profile;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    g_autofree HotFunction **by_place = g_new0(HotFunction *, profile->places->len);
    const FunctionCounter counter = {.histogram = histogram,
                                     .functions = POINTERS_FREED_BY(hot_function_free),
                                     .by_symbol = by_symbol,
                                     .by_place = by_place};
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        if (!table_selects(histogram, table, tally))
            continue;
        HotFunction *own = count_at(&counter, tally->place, tally);
        if (own)
            g_ptr_array_add(own->tallies, tally);
        FOR_EACH_IN_STACK(node, profile, with_children ? tally->stack : NO_STACK)
            count_at(&counter, node->place, tally);
    }
    g_ptr_array_sort(counter.functions, compare_hottest_first);
    return counter.functions;
}

GPtrArray *hot_functions(const Histogram *histogram, const HistogramTable *table)
{
    return count_functions(histogram, table, false);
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

static bool has_name(const HotFunction *function, const char *name,
                     bool (*matches)(const char *, const char *))
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Place, place, function->places) {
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
                                const char *name, bool with_children)
{
    GPtrArray *functions = count_functions(histogram, table, with_children);
    bool has_exact = false;
    for (guint i = 0; name && !has_exact && i < functions->len; i++)
        has_exact = has_name(functions->pdata[i], name, str_equal);
    for (guint i = name ? functions->len : 0; i--;)
        if (!has_name(functions->pdata[i], name, has_exact ? str_equal : matches_loosely))
            g_ptr_array_remove_index(functions, i);
    return functions;
}

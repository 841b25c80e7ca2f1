#include "analysis/hot_functions.h"

static void hot_function_free(HotFunction *function)
{
    g_ptr_array_unref(function->tallies);
    g_free(function);
}

static int compare_hottest_first(const void *a, const void *b)
{
    return COMPARE((*(HotFunction *const *)b)->period, (*(HotFunction *const *)a)->period);
}

GPtrArray *hot_functions(const Histogram *histogram, const Table *table)
{
    const Profile *profile = histogram->profile;
    GPtrArray *functions = POINTERS_FREED_BY(hot_function_free);
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        const Location *location = profile_place(profile, tally->places[0])->location;
        const Symbol *symbol = location_function(location);
        if (!symbol || histogram->table_of[tally->context->event] != table ||
            !query_selects(histogram->query, profile, tally))
            continue;
        HotFunction *function = g_hash_table_lookup(by_symbol, symbol);
        if (!function) {
            function = g_new(HotFunction, 1);
            *function = (HotFunction){location->binary, symbol, g_ptr_array_new()};
            g_hash_table_insert(by_symbol, (void *)symbol, function);
            g_ptr_array_add(functions, function);
        }
        g_ptr_array_add(function->tallies, tally);
        function->period += histogram->member_of[tally->context->event] ? 0 : tally->period;
    }
    g_ptr_array_sort(functions, compare_hottest_first);
    return functions;
}

static bool is_called(const HotFunction *function, const Profile *profile, const char *name)
{
    FOR_EACH_POINTER(Tally, tally, function->tallies) {
        const Location *location = profile_place(profile, tally->places[0])->location;
        for (u32 level = 0; level < location->depth; level++)
            if (location->scopes[level].symbol &&
                str_equal(location->scopes[level].symbol->name, name))
                return true;
    }
    return false;
}

GPtrArray *hot_functions_called(const Histogram *histogram, const Table *table, const char *name)
{
    GPtrArray *functions = hot_functions(histogram, table);
    for (guint i = name ? functions->len : 0; i--;)
        if (!is_called(functions->pdata[i], histogram->profile, name))
            g_ptr_array_remove_index(functions, i);
    return functions;
}

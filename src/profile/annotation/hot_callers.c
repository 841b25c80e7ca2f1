#include "profile/annotation/hot_callers.h"

typedef struct {
    HotCaller *caller;
    u32 call;
} KnownPlace;

typedef struct {
    const Profile *profile;
    GPtrArray *callers;
    GHashTable *by_symbol;
    KnownPlace *by_place;
} CallCounter;

static void hot_caller_free(HotCaller *caller)
{
    g_array_unref(caller->calls);
    g_free(caller);
}

static const KnownPlace *know_place(const CallCounter *counter, u32 place, const Symbol *symbol)
{
    KnownPlace *known = &counter->by_place[place];
    if (known->caller)
        return known;
    HotCaller *caller = g_hash_table_lookup(counter->by_symbol, symbol);
    if (!caller) {
        caller = g_new(HotCaller, 1);
        *caller = (HotCaller){.symbol = symbol, .calls = ARRAY_OF(HotCall)};
        g_hash_table_insert(counter->by_symbol, (void *)symbol, caller);
        g_ptr_array_add(counter->callers, caller);
    }
    *known = (KnownPlace){.caller = caller, .call = caller->calls->len};
    ARRAY_ADD(HotCall, caller->calls, .place = place);
    return known;
}

static void count_calls(const CallCounter *counter, const Tally *tally)
{
    const Profile *profile = counter->profile;
    const Symbol *own = location_function(profile_place(profile, tally->place)->location);
    u32 distance = 0;
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        const Place *place = profile_place(profile, node->place);
        const Symbol *symbol = place->scope.symbol;
        if (!symbol || symbol == own || symbol != location_function(place->location))
            continue;
        const KnownPlace *known = know_place(counter, node->place, symbol);
        HotCaller *caller = known->caller;
        if (caller->last_counted == tally)
            continue;
        caller->last_counted = tally;
        caller->period += tally->period;
        caller->nearness += (double)tally->period / ++distance;
        g_array_index(caller->calls, HotCall, known->call).period += tally->period;
    }
}

static int compare_nearest_first(const void *a, const void *b)
{
    return COMPARE((*(HotCaller *const *)b)->nearness, (*(HotCaller *const *)a)->nearness);
}

GPtrArray *hot_callers(const Histogram *histogram, const HistogramTable *table)
{
    const Profile *profile = histogram->profile;
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    g_autofree KnownPlace *by_place = g_new0(KnownPlace, profile->places->len);
    const CallCounter counter = {.profile = profile,
                                 .callers = POINTERS_FREED_BY(hot_caller_free),
                                 .by_symbol = by_symbol,
                                 .by_place = by_place};
    FOR_EACH_POINTER(Tally, tally, table->tallies)
        count_calls(&counter, tally);
    g_ptr_array_sort(counter.callers, compare_nearest_first);
    return counter.callers;
}

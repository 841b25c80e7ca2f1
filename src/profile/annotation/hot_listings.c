#include "profile/annotation/hot_listings.h"

#include "profile/annotation/hot_callers.h"

#define LEAST_PERCENT 0.2
enum { MOST_PER_TABLE = 50, MOST_CODE_BYTES = 1 << 20 };

typedef struct {
    StackTree *tree;
    const AnnotationOptions *options;
    GArray *listings;
    u64 code_size;
} Lister;

static void listing_clear(void *item)
{
    HotListing *listing = item;
    g_clear_pointer(&listing->annotation, annotation_free);
    g_clear_error(&listing->error);
    g_ptr_array_unref(listing->samples);
    g_ptr_array_unref(listing->callee_periods);
}

/* The place's symbol is a function that was really called. */
static void add_listing(Lister *lister, u32 place)
{
    const Location *location = profile_place(lister->tree->profile, place)->location;
    const Symbol *symbol = location_function(location);
    const Function *function = stack_tree_function_at(lister->tree, place);
    FOR_EACH(HotListing, listing, lister->listings) {
        if (listing->function == function) {
            listing->shares_name |= listing->symbol != symbol;
            return;
        }
    }
    if (symbol->size > MOST_CODE_BYTES - lister->code_size)
        return;
    lister->code_size += symbol->size;
    ARRAY_ADD(HotListing, lister->listings, .function = function, .binary = location->binary,
              .symbol = symbol, .samples = POINTERS_FREED_BY(instruction_samples_free),
              .callee_periods = POINTERS_FREED_BY(g_free));
}

static bool is_worth_listing(u64 period, const HistogramTable *table)
{
    return percent_of(period, table->totals[0]) >= LEAST_PERCENT;
}

static void list_functions(Lister *lister, const GPtrArray *functions, const HistogramTable *table)
{
    for (guint i = 0; i < MIN(functions->len, MOST_PER_TABLE); i++) {
        const HotFunction *hot = functions->pdata[i];
        const Tally *tally = hot->tallies->pdata[0];
        if (is_worth_listing(hot->period, table))
            add_listing(lister, profile_outermost_place(lister->tree->profile, tally->place));
    }
}

static void list_callers(Lister *lister, const GPtrArray *callers, const HistogramTable *table)
{
    guint count = 0;
    FOR_EACH_POINTER(HotCaller, caller, callers)
        if (is_worth_listing(caller->period, table) && count++ < MOST_PER_TABLE)
            add_listing(lister, g_array_index(caller->calls, HotCall, 0).place);
}

static u64 *callee_periods_of(const HotListing *listing, const GPtrArray *callers,
                              const Profile *profile)
{
    const Annotation *annotation = listing->annotation;
    FOR_EACH_POINTER(HotCaller, caller, callers) {
        if (!annotation || caller->symbol != listing->symbol)
            continue;
        u64 *periods = g_new0(u64, annotation->instructions->len);
        FOR_EACH(HotCall, call, caller->calls) {
            const u64 address = profile_place(profile, call->place)->location->address;
            periods[annotation_instruction_at(annotation, address)] += call->period;
        }
        return periods;
    }
    return NULL;
}

static void annotate(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    const Lister *lister = context;
    HotListing *listing = &g_array_index(lister->listings, HotListing, index);
    listing->annotation = annotation_new(lister->tree->profile->session, listing->binary,
                                         listing->symbol, lister->options, &listing->error);
}

GArray *hot_listings_new(SampleWalk *walk, const Histogram *wall, const AnnotationOptions *options)
{
    StackTree *tree = walk->tree;
    WalkedTable of_wall = {.histogram = wall, .table = wall ? wall->tables->pdata[0] : NULL};
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    if (wall)
        g_ptr_array_add(tables, &of_wall);
    g_ptr_array_extend(tables, walk->tables, NULL, NULL);
    g_autoptr(GPtrArray) hot_by_table = POINTERS_FREED_BY(g_ptr_array_unref);
    g_autoptr(GPtrArray) callers_by_table = POINTERS_FREED_BY(g_ptr_array_unref);
    Lister lister = {.tree = tree, .options = options, .listings = ARRAY_OF(HotListing)};
    g_array_set_clear_func(lister.listings, listing_clear);
    FOR_EACH_POINTER(WalkedTable, listed, tables) {
        GPtrArray *all = hot_functions(listed->histogram, listed->table);
        g_ptr_array_add(hot_by_table, all);
        list_functions(&lister, all, listed->table);
    }
    /* Callers get only the room that is left. */
    FOR_EACH_POINTER(WalkedTable, listed, tables) {
        GPtrArray *all = hot_callers(listed->histogram, listed->table);
        g_ptr_array_add(callers_by_table, all);
        list_callers(&lister, all, listed->table);
    }
    pool_run(tree->profile->session->pool, annotate, &lister, lister.listings->len);
    FOR_EACH(HotListing, listing, lister.listings) {
        const Annotation *annotation = listing->annotation;
        for (guint i = 0; i < tables->len; i++) {
            const WalkedTable *listed = tables->pdata[i];
            const HotFunction *hot =
                annotation ? annotation_find(annotation, hot_by_table->pdata[i]) : NULL;
            g_ptr_array_add(
                listing->samples,
                hot ? instruction_samples_new(annotation, hot, listed->histogram, listed->table)
                    : NULL);
            g_ptr_array_add(listing->callee_periods,
                            callee_periods_of(listing, callers_by_table->pdata[i], tree->profile));
        }
    }
    return lister.listings;
}

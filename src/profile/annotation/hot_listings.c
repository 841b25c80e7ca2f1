#include "profile/annotation/hot_listings.h"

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
}

static void add_listing(Lister *lister, const HotFunction *hot)
{
    const Tally *tally = hot->tallies->pdata[0];
    const Function *function = stack_tree_function_at(
        lister->tree, profile_outermost_place(lister->tree->profile, tally->place));
    FOR_EACH(HotListing, listing, lister->listings) {
        if (listing->function == function) {
            listing->shares_name |= listing->symbol != hot->symbol;
            return;
        }
    }
    if (hot->symbol->size > MOST_CODE_BYTES - lister->code_size)
        return;
    lister->code_size += hot->symbol->size;
    ARRAY_ADD(HotListing, lister->listings, .function = function, .binary = hot->binary,
              .symbol = hot->symbol, .samples = POINTERS_FREED_BY(instruction_samples_free));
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
    Lister lister = {.tree = tree, .options = options, .listings = ARRAY_OF(HotListing)};
    g_array_set_clear_func(lister.listings, listing_clear);
    FOR_EACH_POINTER(WalkedTable, listed, tables) {
        GPtrArray *all = hot_functions(listed->histogram, listed->table);
        g_ptr_array_add(hot_by_table, all);
        for (guint i = 0; i < MIN(all->len, MOST_PER_TABLE); i++) {
            const HotFunction *hot = all->pdata[i];
            if (percent_of(hot->period, listed->table->totals[0]) >= LEAST_PERCENT)
                add_listing(&lister, hot);
        }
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
        }
    }
    return lister.listings;
}

#include "commands/diff/diff_page.h"

#include "commands/diff/wall_times.h"

enum { BEFORE, AFTER };

/* The page judges noise itself, since it is the browser that groups stacks into frames. */
static json_t *noise_by_stack(const GArray *amounts)
{
    json_t *chance = json_array(), *sleep = json_array();
    FOR_EACH(Amount, amount, amounts) {
        json_array_append_new(chance, json_real(amount->chance_variance));
        json_array_append_new(sleep, json_real(amount->sleep_variance));
    }
    return json_pack("{so so}", "chanceVariance", chance, "sleepVariance", sleep);
}

/* No thread is in both recordings, so a recording has only a series for each state, of idle threads
 * and of the others. Returns their numbers, and adds to `noise` by those. Wall-clock time is
 * without the waits for a CPU, as the comparison is. */
static json_t *add_series(PageData *page, const WalkedTable *walked, json_t *noise)
{
    json_t *numbers = json_array();
    for (unsigned kind = 0; kind < 2 * WAIT_KINDS; kind++) {
        const WaitKind state = kind % WAIT_KINDS;
        const bool is_idle = kind >= WAIT_KINDS;
        if (walked->histogram->query->clock && state == WAIT_FOR_CPU)
            continue;
        g_autoptr(GArray) entries = ARRAY_OF(PageEntry);
        g_autoptr(GArray) amounts = ARRAY_OF(Amount);
        FOR_EACH(WalkedStack, stack, walked->stacks) {
            if (stack->state != state || page_stack_is_idle(walked, stack) != is_idle)
                continue;
            const u32 number = page_data_stack(page, stack);
            ARRAY_ADD(PageEntry, entries, .stack = number, .span = 1,
                      .weight = tally_weight(stack->tally));
            amount_add(ARRAY_SLOT(Amount, amounts, number), stack->tally, state);
        }
        if (!entries->len)
            continue;
        const u32 series = page_data_add_series(page, 0, state, is_idle, entries);
        char name[sizeof "4294967295"];
        g_snprintf(name, sizeof name, "%u", series);
        json_object_set_new(noise, name, noise_by_stack(amounts));
        json_array_append_new(numbers, json_integer(series));
    }
    return numbers;
}

/* The page can show idle threads, whether or not it starts with them. */
static json_t *add_recording(PageData *page, SampleWalk *walk, const Histogram *histogram,
                             const HistogramTable *table, json_t *noise)
{
    if (!table->idle_period)
        return add_series(page, sample_walk_add(walk, histogram, table, PAGE_WALK), noise);
    Query query = *histogram->query;
    query.options.hides_idle = false;
    g_autoptr(Histogram) whole = histogram_new(histogram->profile, &query);
    return add_series(page, sample_walk_add(walk, whole, whole->tables->pdata[0], PAGE_WALK),
                      noise);
}

/* The text's rows, in its order, as the page's functions. */
static json_t *ranked_functions(Comparison *comparison, const ComparedEvent *compared,
                                const StackTree *tree)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < compared->rows->len; i++)
        g_hash_table_insert(positions, compared->rows->pdata[i], GUINT_TO_POINTER(i + 1));
    json_t *ranks = json_array(), *explained = json_array();
    FOR_EACH_POINTER(Function, function, tree->functions) {
        const FieldInput input = {.place = function->place, .target = function->place};
        const ComparedRow *row = comparison_row(comparison, compared, AFTER, &input);
        const guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, row));
        json_array_append_new(ranks, json_integer(position));
        json_array_append_new(explained, json_real(row->of[AFTER].explained));
    }
    return json_pack("{so so}", "position", ranks, "explained", explained);
}

static json_t *change_json(const Change *before, const Change *after, bool is_real)
{
    return json_pack("{so so sb}", "before", json_count(change_period(before)), "after",
                     json_count(change_period(after)), "isReal", is_real);
}

static json_t *wall_json(const WallTimes *times)
{
    const WallTimes *before = &times[BEFORE], *after = &times[AFTER];
    return json_pack(
        "{ss so so so}", "elapsedName", wall_times_elapsed_name(after), "elapsed",
        change_json(&before->elapsed, &after->elapsed, after->elapsed.is_significant), "running",
        change_json(&before->running, &after->running, after->running.is_significant), "runnable",
        change_json(&before->runnable, &after->runnable, wall_times_show_runnable(before, after)));
}

static void add_view(PageData *page, SampleWalk *walk, Comparison *comparison,
                     const ComparedEvent *compared)
{
    const Histogram *const *histograms = comparison->histograms;
    json_t *noise = json_object();
    json_t *baseline =
        add_recording(page, walk, histograms[BEFORE], compared->tables[BEFORE], noise);
    json_t *series = add_recording(page, walk, histograms[AFTER], compared->tables[AFTER], noise);
    page_data_add_view(page, histograms[AFTER], compared->tables[AFTER], series,
                       json_pack("{so so so so?}", "baseline", baseline, "noise", noise, "rows",
                                 ranked_functions(comparison, compared, walk->tree), "wall",
                                 compared->wall ? wall_json(compared->wall) : NULL));
}

static void describe(PageData *page, const Histogram *histogram, const char *label)
{
    page_data_describe(page, histogram->profile, histogram->query->profile.filter, label);
}

void diff_page_write(Comparison *comparison, Terminal *terminal)
{
    const Histogram *before = comparison->histograms[BEFORE],
                    *after = comparison->histograms[AFTER];
    g_autofree char *title =
        g_strdup_printf("%s → %s", reader_path(before->profile->session->reader),
                        reader_path(after->profile->session->reader));
    g_autoptr(SampleWalk) walk = sample_walk_new((TreeShape){.spans_builds = true});
    g_auto(PageData) page;
    page_data_init(&page, walk->tree, title);
    page_data_add_thread(&page, 0, 0, "all");
    FOR_EACH(ComparedEvent, compared, comparison->events)
        add_view(&page, walk, comparison, compared);
    describe(&page, before, "before");
    describe(&page, after, "after");
    page_data_write(&page, terminal);
}

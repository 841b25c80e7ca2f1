#include "commands/diff/diff_page.h"

enum { BEFORE, AFTER };

/* The page judges noise itself, since it is the browser that groups stacks into frames. */
static json_t *noise_by_stack(PageData *page, const WalkedTable *walked)
{
    g_autoptr(GArray) amounts = ARRAY_OF(Amount);
    FOR_EACH(WalkedStack, stack, walked->stacks) {
        const u32 number = page_data_stack(page, stack);
        amount_add(ARRAY_SLOT(Amount, amounts, number), stack->tally, stack->state);
    }
    json_t *chance = json_array(), *sleep = json_array();
    FOR_EACH(Amount, amount, amounts) {
        json_array_append_new(chance, json_real(amount->chance_variance));
        json_array_append_new(sleep, json_real(amount->sleep_variance));
    }
    return json_pack("{so so}", "chanceVariance", chance, "sleepVariance", sleep);
}

/* No thread is in both recordings, so a recording has only a series for each state. */
static json_t *add_series(PageData *page, const WalkedTable *walked)
{
    json_t *numbers = json_array();
    for (WaitKind state = 0; state < WAIT_KINDS; state++) {
        g_autoptr(GArray) entries = ARRAY_OF(PageEntry);
        FOR_EACH(WalkedStack, stack, walked->stacks)
            if (stack->state == state)
                ARRAY_ADD(PageEntry, entries, .stack = page_data_stack(page, stack), .span = 1,
                          .weight = tally_weight(stack->tally));
        if (entries->len)
            json_array_append_new(numbers,
                                  json_integer(page_data_add_series(page, 0, state, entries)));
    }
    return numbers;
}

static void describe(PageData *page, const Histogram *histogram, const char *label)
{
    page_data_describe(page, histogram->profile->session, histogram->query->profile.filter, label);
}

void diff_page_write(const Comparison *comparison, const SampleWalk *walk, Terminal *terminal)
{
    const Histogram *before = comparison->histograms[BEFORE],
                    *after = comparison->histograms[AFTER];
    g_autofree char *title =
        g_strdup_printf("%s → %s", reader_path(before->profile->session->reader),
                        reader_path(after->profile->session->reader));
    g_auto(PageData) page;
    page_data_init(&page, walk->tree, title);
    page_data_add_thread(&page, 0, 0, "all");
    WalkedTable **walked = (WalkedTable **)walk->tables->pdata;
    FOR_EACH(ComparedEvent, compared, comparison->events) {
        json_t *baseline = add_series(&page, walked[BEFORE]);
        json_t *series = add_series(&page, walked[AFTER]);
        page_data_add_view(&page, after, compared->tables[AFTER], series,
                           json_pack("{so s[oo]}", "baseline", baseline, "noise",
                                     noise_by_stack(&page, walked[BEFORE]),
                                     noise_by_stack(&page, walked[AFTER])));
        walked += comparison->count;
    }
    describe(&page, before, "before");
    describe(&page, after, "after");
    page_data_write(&page, terminal);
}

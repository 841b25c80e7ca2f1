#include "commands/diff/diff_page.h"

enum { BEFORE, AFTER };

/* No thread is in both recordings, so each recording is one series. */
static json_t *add_series(PageData *page, const WalkedTable *walked)
{
    g_autoptr(GArray) entries = ARRAY_OF(PageEntry);
    FOR_EACH(WalkedStack, stack, walked->stacks) {
        ARRAY_ADD(PageEntry, entries, .stack = page_data_stack(page, stack), .span = 1,
                  .weight = tally_weight(stack->tally));
    }
    const WaitKind state = event_wait_kind(table_event(walked->table));
    return json_pack("[i]", (int)page_data_add_series(page, 0, state, entries));
}

static json_t *significant_functions(StackTree *tree, const Comparison *comparison,
                                     const ComparedEvent *compared)
{
    json_t *numbers = json_array();
    FOR_EACH_POINTER(ComparedRow, row, compared->rows) {
        if (!row->of[AFTER].is_significant)
            continue;
        const size_t recording = row->of[AFTER].place ? AFTER : BEFORE;
        stack_tree_set_profile(tree, comparison->histograms[recording]->profile);
        const Place *first = profile_place(tree->profile, 0);
        const u32 place = (u32)(row->of[recording].place - first);
        json_array_append_new(numbers, json_integer(stack_tree_function_at(tree, place)->number));
    }
    return numbers;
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
        json_t *baseline = add_series(&page, *walked++);
        json_t *series = add_series(&page, *walked++);
        page_data_add_view(&page, after, compared->tables[AFTER], series,
                           json_pack("{so so}", "baseline", baseline, "significant",
                                     significant_functions(walk->tree, comparison, compared)));
    }
    page_data_describe(&page, before->profile->session, "before");
    page_data_describe(&page, after->profile->session, "after");
    page_data_write(&page, terminal);
}

#include "ui/page/diff_page.h"

#include "ui/page/page_data.h"

enum { BEFORE, AFTER };

static const Profile *turn_to(PageData *page, const Comparison *comparison, size_t recording)
{
    const Profile *profile = comparison->histograms[recording]->profile;
    if (page->tree->profile != profile)
        stack_tree_turn_to(page->tree, profile);
    return profile;
}

/* No thread is in both, so each recording is one series. */
static json_t *add_series(PageData *page, const Comparison *comparison, const Contrast *contrast,
                          size_t recording)
{
    const Table *table = contrast->tables[recording];
    g_autoptr(GArray) entries = ARRAY_OF(PageEntry);
    turn_to(page, comparison, recording);
    FOR_EACH_POINTER(Tally, tally, table->tallies)
        g_array_append_vals(
            entries,
            &(PageEntry){0, page_data_stack(page, tally), 1, {tally->samples, tally->period}}, 1);
    return json_pack(
        "[i]", (int)page_data_add_series(page, 0, event_wait_kind(table_event(table)), entries));
}

static json_t *significant_functions(PageData *page, const Comparison *comparison,
                                     const Contrast *contrast)
{
    json_t *numbers = json_array();
    FOR_EACH_POINTER(Change, change, contrast->changes) {
        if (!change->sides[AFTER].is_significant)
            continue;
        const size_t recording = change->sides[AFTER].place ? AFTER : BEFORE;
        const Place *first = profile_place(turn_to(page, comparison, recording), 0);
        const u32 place = (u32)(change->sides[recording].place - first);
        json_array_append_new(numbers,
                              json_integer(stack_tree_function_at(page->tree, place)->number));
    }
    return numbers;
}

void diff_page_write(const Comparison *comparison, Terminal *terminal)
{
    const Histogram *before = comparison->histograms[BEFORE],
                    *after = comparison->histograms[AFTER];
    g_autofree char *title =
        g_strdup_printf("%s → %s", reader_path(before->profile->session->reader),
                        reader_path(after->profile->session->reader));
    g_auto(PageData) page;
    page_data_init(&page, before->profile, title);
    page.tree->shape.spans_builds = true;
    page_data_add_thread(&page, 0, 0, "all");
    FOR_EACH(Contrast, contrast, comparison->contrasts) {
        json_t *baseline = add_series(&page, comparison, contrast, BEFORE);
        json_t *series = add_series(&page, comparison, contrast, AFTER);
        page_data_add_view(&page, after, contrast->tables[AFTER], series,
                           json_pack("{so so}", "baseline", baseline, "significant",
                                     significant_functions(&page, comparison, contrast)));
    }
    page_data_describe(&page, before->profile->session, "before");
    page_data_describe(&page, after->profile->session, "after");
    page_data_write(&page, terminal);
}

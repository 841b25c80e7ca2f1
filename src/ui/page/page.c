#include "ui/page/page.h"

#include "fields/time_ranges.h"
#include "ui/page/page_cpus.h"
#include "ui/page/page_listings.h"
#include "ui/report/false_sharing_table.h"
#include "ui/time_axis.h"

const OutputKind kind_page = {.name = "a page of perch's",
                              .start = "<!doctype html>(?s:.*?)<title>perch</title>"};

/* A page grows with its number of time slots, so a recording with many samples gets fewer. */
enum { MOST_SLOTS = 2000, FEWEST_SLOTS = 200, SAMPLES_AT_MOST_SLOTS = 500000 };

typedef struct {
    PageData data;
    u64 start, slot_ns; /* slot_ns is 0 if the samples have no times */
    InternTable *threads;
} Page;

static void choose_scale(Page *page, const SampleWalk *walk)
{
    const u64 last = walk->end;
    if (!last)
        return;
    const u64 slots = CLAMP((u64)MOST_SLOTS * SAMPLES_AT_MOST_SLOTS / walk->timed_count,
                            FEWEST_SLOTS, MOST_SLOTS);
    page->start -= page->start % 1000;
    page->slot_ns = round_duration((last - page->start) / slots + 1);
    const u64 used = (last - page->start) / page->slot_ns + 1;
    g_autoptr(GString) start = g_string_new(NULL);
    text_time(start, page->start, 0, false);
    json_object_set_new(page->data.root, "timeline",
                        json_pack("{ss sI sI}", "start", start->str, "slotNs",
                                  (json_int_t)page->slot_ns, "slots", (json_int_t)used));
}

/* A wait is split into its first slot, the slots that it fills, and its last slot. */
static void add_sample(const Page *page, const TimedSample *sample, u32 stack, GArray *entries)
{
    const u64 length = page->slot_ns ?: UINT64_MAX;
    const u64 from = timed_sample_start(sample) - page->start, to = sample->time - page->start;
    const u32 first = (u32)(from / length), last = (u32)(to / length);
    const u32 filled = last > first ? last - first - 1 : 0;
    const u64 in_last = last > first ? to % length : 0;
    const PageEntry pieces[] = {
        {.slot = first,
         .stack = stack,
         .span = 1,
         .weight = {.samples = 1, .period = sample->period - filled * length - in_last}},
        {.slot = first + 1, .stack = stack, .span = filled, .weight.period = filled * length},
        {.slot = last, .stack = stack, .span = 1, .weight.period = in_last},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        if (!i || pieces[i].weight.period)
            g_array_append_val(entries, pieces[i]);
}

static u32 thread_number(Page *page, const ThreadTimeline *thread)
{
    const i32 ids[] = {thread->pid, thread->tid};
    u32 *count = intern(page->threads, ids, sizeof ids);
    *count =
        *count ?: 1 + page_data_add_thread(&page->data, thread->pid, thread->tid, thread->name);
    return *count - 1;
}

/* Returns the numbers of the table's series. */
static json_t *add_series(Page *page, const WalkedTable *walked)
{
    json_t *numbers = json_array();
    const WalkedStack *stacks = (const WalkedStack *)walked->stacks->data;
    const WaitKind state = event_wait_kind(table_event(walked->table));
    g_autofree u32 *number_of = g_new(u32, walked->stacks->len);
    for (guint i = 0; i < walked->stacks->len; i++)
        number_of[i] = page_data_stack(&page->data, &stacks[i]);
    FOR_EACH_POINTER(ThreadTimeline, thread, walked->threads) {
        /* Of the threads that have had one id, some may be idle and others not. */
        for (int is_idle = 0; is_idle < 2; is_idle++) {
            g_autoptr(GArray) entries = g_array_new(false, false, sizeof(PageEntry));
            FOR_EACH(TimedSample, sample, thread->samples)
                if (page_stack_is_idle(walked, sample->stack) == is_idle)
                    add_sample(page, sample, number_of[sample->stack - stacks], entries);
            if (!entries->len)
                continue;
            const u32 series = page_data_add_series(&page->data, thread_number(page, thread), state,
                                                    is_idle, entries);
            json_array_append_new(numbers, json_integer(series));
        }
    }
    return numbers;
}

/* The ranges of --time, from slot 0. Their ends may be further off than a double can tell. */
static json_t *time_ranges_of(const Page *page, const Filter *filter)
{
    if (!filter->times)
        return json_null();
    json_t *ranges = json_array();
    FOR_EACH(TimeRange, range, filter->times)
        json_array_append_new(
            ranges, json_pack("[oo]", json_count(time_between(page->start, range->first)),
                              json_count(time_between(page->start, time_range_end(range)))));
    return ranges;
}

void page_write(const PageContent *content, Terminal *terminal)
{
    SampleWalk *walk = content->walk;
    const Profile *profile = walk->tree->profile;
    g_autoptr(InternTable) threads = intern_table_new(sizeof(u32));
    g_autofree char *title = g_path_get_basename(reader_path(profile->session->reader));
    Page page = {.start = walk->start, .threads = threads};
    stack_tree_finish(walk->tree);
    page_data_init(&page.data, walk->tree, title);
    choose_scale(&page, walk);
    const Filter *filter = content->query->profile.filter;
    json_object_set_new(page.data.root, "report",
                        json_pack("{sb so so}", "hasOnlyAccesses", content->query->is_of_accesses,
                                  "words", page_data_words(content->report_words), "times",
                                  time_ranges_of(&page, filter)));
    if (content->sharing)
        json_object_set_new(page.data.root, "sharing", sharing_json(content->sharing));

    const Histogram *wall = content->wall;
    json_t *wall_series = wall ? json_array() : NULL;
    if (wall)
        page_data_add_view(&page.data, wall, wall->tables->pdata[0], wall_series, NULL);
    FOR_EACH_POINTER(WalkedTable, walked, walk->tables) {
        json_t *series = add_series(&page, walked);
        if (wall && wall->table_of[table_event(walked->table)->index])
            json_array_extend(wall_series, series);
        page_data_add_view(&page.data, walked->histogram, walked->table, series, NULL);
    }
    g_ptr_array_set_size(walk->tables, 0);
    page_listings_write(content->listings, content->omits_source, page.data.listings);
    if (content->cpus && page.slot_ns)
        page_cpus_write(content->cpus, content->chart, page.start, page.data.schedule);
    page_data_describe(&page.data, profile, filter, NULL);
    page_data_write(&page.data, terminal);
    page_data_clear(&page.data);
}

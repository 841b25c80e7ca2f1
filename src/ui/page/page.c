#include "ui/page/page.h"

#include "profile/timeline.h"
#include "ui/page/page_cpus.h"
#include "ui/page/page_listings.h"
#include "ui/report/false_sharing_json.h"

/* A page grows with the slots that each stack is in, so a long recording gets fewer. */
enum { MOST_SLOTS = 2000, FEWEST_SLOTS = 200, SAMPLES_AT_MOST_SLOTS = 500000 };

typedef struct {
    PageData data;
    const Profile *profile;
    u64 start, slot_ns; /* the second is 0 without times */
    u32 *stack_of;      /* by tally */
    InternTable *threads;
} Page;

/* The first of 1, 2, 5, 10, 20 ... microseconds that is long enough. */
static u64 round_length(u64 least)
{
    u64 length = 1000;
    for (unsigned step = 0; length < least; step++)
        length = step % 3 == 1 ? length / 2 * 5 : length * 2;
    return length;
}

static void choose_scale(Page *page)
{
    u64 last;
    timeline_extent(page->profile, &page->start, &last);
    if (!last)
        return;
    const u64 slots = CLAMP((u64)MOST_SLOTS * SAMPLES_AT_MOST_SLOTS / page->profile->hits->len,
                            FEWEST_SLOTS, MOST_SLOTS);
    page->start -= page->start % 1000;
    page->slot_ns = round_length((last - page->start) / slots + 1);
    const u64 used = (last - page->start) / page->slot_ns + 1;
    g_autoptr(GString) start = g_string_new(NULL);
    text_time(start, page->start, 0, false);
    json_object_set_new(page->data.root, "timeline",
                        json_pack("{ss sI sI}", "start", start->str, "slotNs",
                                  (json_int_t)page->slot_ns, "slots", (json_int_t)used));
}

/* A wait is cut into its first slot, those that it fills, and its last. */
static void add_hit(const Page *page, const Hit *hit, GArray *entries)
{
    const u64 length = page->slot_ns ?: UINT64_MAX;
    const u64 from = hit_start(page->profile, hit) - page->start, to = hit->time - page->start;
    const u32 first = (u32)(from / length), last = (u32)(to / length);
    const u32 stack = page->stack_of[hit->tally->number];
    const u32 filled = last > first ? last - first - 1 : 0;
    const u64 in_last = last > first ? to % length : 0;
    const PageEntry pieces[] = {{first, stack, 1, {1, hit->period - filled * length - in_last}},
                                {first + 1, stack, filled, {0, filled * length}},
                                {last, stack, 1, {0, in_last}}};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        if (!i || pieces[i].weight.period)
            g_array_append_val(entries, pieces[i]);
}

static u32 thread_number(Page *page, const Lane *lane)
{
    const i32 ids[] = {lane->pid, lane->tid};
    u32 *count = intern(page->threads, ids, sizeof ids);
    *count = *count ?: 1 + page_data_add_thread(&page->data, lane->pid, lane->tid, lane->name);
    return *count - 1;
}

/* Returns the numbers of the table's series. */
static json_t *add_series(Page *page, const Table *table)
{
    json_t *numbers = json_array();
    FOR_EACH_POINTER(Tally, tally, table->tallies)
        page->stack_of[tally->number] = page_data_stack(&page->data, tally);
    g_autoptr(GPtrArray) lanes = timeline_new(page->profile, table);
    FOR_EACH_POINTER(Lane, lane, lanes) {
        g_autoptr(GArray) entries = g_array_new(false, false, sizeof(PageEntry));
        FOR_EACH(Hit, hit, lane->hits)
            add_hit(page, hit, entries);
        json_array_append_new(numbers, json_integer(page_data_add_series(
                                           &page->data, thread_number(page, lane),
                                           event_wait_kind(table_event(table)), entries)));
    }
    return numbers;
}

void page_write(const Histogram *histogram, const PageExtras *extras,
                const AnnotationOptions *options, Terminal *terminal)
{
    const Profile *profile = histogram->profile;
    g_autofree u32 *stack_of = g_new(u32, profile->tallies->len);
    g_autoptr(InternTable) threads = intern_table_new(sizeof(u32));
    g_autofree char *title = g_path_get_basename(reader_path(profile->session->reader));
    Page page = {.profile = profile, .stack_of = stack_of, .threads = threads};
    page_data_init(&page.data, profile, title);
    choose_scale(&page);
    if (extras->stays && page.slot_ns)
        page_cpus_add(&page.data, extras->stays, page.start);
    if (extras->sharing)
        json_object_set_new(page.data.root, "sharing", sharing_json(extras->sharing));

    g_autoptr(GArray) views = ARRAY_OF(PageView);
    const Histogram *wall = extras->wall;
    json_t *wall_series = wall && wall->tables->len ? json_array() : NULL;
    if (wall_series) {
        g_array_append_vals(views, &(PageView){wall, wall->tables->pdata[0]}, 1);
        page_data_add_view(&page.data, wall, wall->tables->pdata[0], wall_series, NULL);
    }
    FOR_EACH_POINTER(Table, table, histogram->tables) {
        json_t *series = add_series(&page, table);
        if (wall_series && wall->table_of[table_event(table)->index])
            json_array_extend(wall_series, series);
        g_array_append_vals(views, &(PageView){histogram, table}, 1);
        page_data_add_view(&page.data, histogram, table, series, NULL);
    }
    page_listings_add(&page.data, views, options);
    page_data_describe(&page.data, profile->session, NULL);
    page_data_write(&page.data, terminal);
    page_data_clear(&page.data);
}

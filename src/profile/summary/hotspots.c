#include "profile/summary/hotspots.h"

#include "base/text.h"
#include "profile/collect/own_frames.h"

typedef struct {
    const HotspotSource *source;
    const Profile *profile;
    InternTable *hotspots;
    InternTable *threads;  /* from a hotspot and a thread to whether it is counted */
    InternTable *partners; /* from a hotspot and a place's identity to a period */
    GString *key;
} HotspotGrouping;

static void add_word(GString *key, u64 word)
{
    text_bytes(key, &word, sizeof word);
}

static void add_text(GString *key, const char *text)
{
    text_bytes(key, text, strlen(text) + 1);
}

static void add_place(const HotspotGrouping *grouping, const Place *place, bool with_line)
{
    const u32 number = profile_place_number(grouping->profile, place);
    add_word(grouping->key, stack_tree_function_at(grouping->source->functions, number)->number);
    add_word(grouping->key, with_line ? place->scope.line : 0);
    add_text(grouping->key, with_line ? place->scope.file ?: "" : "");
}

static void add_command(GString *key, const Tally *tally)
{
    add_text(key, execution_command_line(tally->context->execution));
}

/* The function that `own` calls in the tally's stack; NULL if the stack ends there. */
static const Place *callee_of(const Profile *profile, const Tally *tally, const Place *own)
{
    const Place *callee = NULL;
    FOR_EACH_IN_STACK(node, profile, tally->stack) {
        const Place *place = profile_place(profile, node->place);
        if (place == own)
            break;
        callee = place;
    }
    return callee;
}

/* Where a thread was preempted says nothing of why it waited for a CPU. */
static void describe_line(const HotspotGrouping *grouping, Hotspot *hotspot)
{
    const Profile *profile = grouping->profile;
    const Tally *tally = hotspot->tally;
    const SleepContext *sleep = profile_sleep(profile, tally);
    if (hotspot->activity == ACTIVITY_RUNNABLE)
        return;
    if (!sleep || tally->frame.binary || tally->frame.offset) {
        hotspot->place = tally_own_place(profile, tally);
        hotspot->is_own =
            profile_owner(profile, profile_place_number(profile, hotspot->place)) == OWNER_USER;
        add_place(grouping, hotspot->place, hotspot->is_own);
    }
    if (!sleep) {
        hotspot->partner = callee_of(profile, tally, hotspot->place);
        return;
    }
    add_text(grouping->key, sleep->syscall);
    if (!hotspot->is_own)
        add_command(grouping->key, tally);
    if (hotspot->activity == ACTIVITY_LOCK)
        hotspot->partner = stack_own_place(profile, sleep_waker_stack(sleep));
}

/* Also writes its key. */
static Hotspot describe(const HotspotGrouping *grouping, const Tally *tally, HotspotKey key)
{
    const Profile *profile = grouping->profile;
    Hotspot hotspot = {.key = key, .activity = tally_activity(profile, tally), .tally = tally};
    add_word(g_string_truncate(grouping->key, 0), key == BY_COMMAND ? 0 : hotspot.activity);
    switch (key) {
    case BY_FUNCTION:
        hotspot.place = profile_place(profile, tally->place);
        add_place(grouping, hotspot.place, false);
        break;
    case BY_LINE:
        describe_line(grouping, &hotspot);
        break;
    case BY_COMMAND:
        add_command(grouping->key, tally);
        break;
    case BY_WAKER:
        hotspot.place = stack_own_place(profile, sleep_waker_stack(profile_sleep(profile, tally)));
        FOR_EACH_IN_STACK(node, profile, sleep_waker_stack(profile_sleep(profile, tally)))
            add_place(grouping, profile_place(profile, node->place), true);
        break;
    }
    return hotspot;
}

static void add_partner(const HotspotGrouping *grouping, Hotspot *hotspot, const Place *partner,
                        u64 period)
{
    add_word(g_string_truncate(grouping->key, 0), (uintptr_t)hotspot);
    if (partner)
        add_place(grouping, partner, hotspot->activity == ACTIVITY_LOCK);
    u64 *sum = intern(grouping->partners, grouping->key->str, grouping->key->len);
    if ((*sum += period) > hotspot->partner_period) {
        hotspot->partner = partner;
        hotspot->partner_period = *sum;
    }
}

static void add_tally(const HotspotGrouping *grouping, const Tally *tally, HotspotKey key)
{
    const Hotspot described = describe(grouping, tally, key);
    Hotspot *hotspot = intern(grouping->hotspots, grouping->key->str, grouping->key->len);
    if (!hotspot->tally)
        *hotspot = described;
    if (tally->period > hotspot->tally->period)
        hotspot->tally = tally;
    /* A process's weight is its time on a CPU. */
    if (key != BY_COMMAND || described.activity == ACTIVITY_RUNNING)
        weight_add(&hotspot->weight, tally_weight(tally));
    hotspot->on_path += grouping->source->on_path ? grouping->source->on_path[tally->number] : 0;
    const ThreadLife *life = tally->context->life;
    const void *thread[] = {hotspot, key == BY_COMMAND && life ? life->process : life};
    bool *is_counted = intern(grouping->threads, thread, sizeof thread);
    hotspot->thread_count += !*is_counted;
    *is_counted = true;
    add_partner(grouping, hotspot, described.partner, tally->period);
}

static int compare_periods(const void *a, const void *b)
{
    return COMPARE(((const Hotspot *)b)->weight.period, ((const Hotspot *)a)->weight.period);
}

static int compare_path_times(const void *a, const void *b)
{
    return COMPARE(((const Hotspot *)b)->on_path, ((const Hotspot *)a)->on_path);
}

StackTree *hotspot_functions_new(const Profile *profile)
{
    StackTree *tree = stack_tree_new((TreeShape){.joins_inlined = true});
    stack_tree_set_profile(tree, profile);
    return tree;
}

GArray *hotspots_new(const HotspotSource *source, const GPtrArray *tallies, HotspotKey key)
{
    g_autoptr(InternTable) hotspots = intern_table_new(sizeof(Hotspot));
    g_autoptr(InternTable) threads = intern_table_new(sizeof(bool));
    g_autoptr(InternTable) partners = intern_table_new(sizeof(u64));
    g_autoptr(GString) text = g_string_new(NULL);
    const HotspotGrouping grouping = {.source = source,
                                      .profile = source->functions->profile,
                                      .hotspots = hotspots,
                                      .threads = threads,
                                      .partners = partners,
                                      .key = text};
    FOR_EACH_POINTER(Tally, tally, tallies)
        add_tally(&grouping, tally, key);
    GArray *list = ARRAY_OF(Hotspot);
    FOR_EACH_POINTER(Hotspot, hotspot, intern_values(hotspots))
        g_array_append_vals(list, hotspot, 1);
    g_array_sort(list, compare_periods);
    return list;
}

void hotspots_sort_by_path(GArray *hotspots)
{
    g_array_sort(hotspots, compare_path_times);
}
